import { main } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { acknowledge } from './acknowledge.ts';
import { ClientMount } from './api.ts';
import { mount } from './mount/service.ts';

await main({
  name: 'stowage-dws-clientmount',
  version: packageJson.version,
  description: packageJson.description,
  crds: [ClientMount],
  modes: { mount, acknowledge },
});
