import { main } from '@stowage/reconcile';
import { setFlagsFromString } from 'node:v8';
import packageJson from '../package.json' with { type: 'json' };
import { acknowledge } from './acknowledge.ts';
import { ClientMount } from './api.ts';
import { mount } from './mount/service.ts';

// Nothing here is hot enough to repay the optimizing compiler's memory and time.
setFlagsFromString('--no-opt');

await main({
  name: 'stowage-dws-clientmount',
  version: packageJson.version,
  description: packageJson.description,
  crds: [ClientMount],
  modes: { mount, acknowledge },
});
