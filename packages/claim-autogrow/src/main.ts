import { main } from '@stowage/reconcile';
import { setFlagsFromString } from 'node:v8';
import packageJson from '../package.json' with { type: 'json' };
import { service } from './service.ts';

// Each poll replaces every sample, which fragments the heap unless V8 compacts it eagerly.
setFlagsFromString('--optimize-for-size');
// The optimizing compiler takes 13 MiB, and saves little time where most goes to TLS and JSON.
setFlagsFromString('--no-opt');

await main({ name: 'stowage-claim-autogrow', version: packageJson.version, crds: [], service });
