import { copierFlags } from '@stowage/claims';
import { defineService, main, namespaceName } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { Nuxeo } from './api.ts';
import { controllersFor } from './controller.ts';

await main({
  name: 'stowage-nuxeo-pvc',
  version: packageJson.version,
  crds: [Nuxeo],
  service: defineService({
    description: 'Keeps the claims that Nuxeo resources ask for',
    flags: {
      copyNamespace: {
        description: 'namespace of the Jobs that copy volumes; it must admit pods that run as root',
        placeholder: 'name',
        default: 'default',
        parse: namespaceName,
      },
      ...copierFlags,
    },
    controllers: ({ copyNamespace, copyImage, copyDeadline }) =>
      controllersFor({ namespace: copyNamespace, image: copyImage, deadlineSeconds: copyDeadline }),
  }),
});
