import { defineService, main } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { crds } from './api.ts';
import { controllers } from './controller.ts';

const service = defineService({
  description: 'Gives each user one volume, which follows them across namespaces',
  // A namespace that is not watched could hide a volume's holder.
  without: ['namespace'],
  controllers,
});

await main({ name: 'stowage-userdata-volumes', version: packageJson.version, crds, service });
