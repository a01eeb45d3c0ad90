import { copierFlags, copierFrom } from '@stowage/claims';
import { defineService, main } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { Nuxeo } from './api.ts';
import { controllersFor } from './controller.ts';

await main({
  name: 'stowage-nuxeo-pvc',
  version: packageJson.version,
  crds: [Nuxeo],
  service: defineService({
    description: 'Keeps the claims that Nuxeo resources ask for',
    flags: copierFlags,
    controllers: (flags) =>
      controllersFor(flags.copyNamespace === undefined ? undefined : copierFrom(flags, flags.copyNamespace)),
  }),
});
