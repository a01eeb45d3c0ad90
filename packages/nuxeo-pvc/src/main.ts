import { defineService, main } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { Nuxeo } from './api.ts';
import { controllers } from './controller.ts';

await main({
  name: 'stowage-nuxeo-pvc',
  version: packageJson.version,
  crds: [Nuxeo],
  service: defineService({ description: 'Keeps the claims that Nuxeo resources ask for', controllers }),
});
