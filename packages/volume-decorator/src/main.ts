import { defineService, main } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { PersistentVolumeClaimRuntime } from './api.ts';
import { decorator } from './controller.ts';

await main({
  name: 'stowage-volume-decorator',
  version: packageJson.version,
  crds: [PersistentVolumeClaimRuntime],
  service: defineService({ description: packageJson.description, controllers: [decorator] }),
});
