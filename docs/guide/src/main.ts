import { defineService, main } from 'stowage/reconcile';
import { Sandbox } from './api.ts';
import { sandboxes } from './controller.ts';

const service = defineService({ description: 'Throwaway copies of snapshots', controllers: [sandboxes] });
await main({ name: 'sandbox-operator', version: '1.0.0', crds: [Sandbox], service });
