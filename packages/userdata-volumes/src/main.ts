import { defineService, main } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { crds } from './api.ts';
import { adopt } from './commands/adopt.ts';
import { list } from './commands/list.ts';
import { purge } from './commands/purge.ts';
import { controllers } from './controllers.ts';

const service = defineService({
  description: 'Gives each user one volume, which follows them across namespaces',
  flags: {
    kvdi: {
      description: "serve kvdi's VDIClusters and Sessions, which takes access to ConfigMaps",
      default: true,
    },
    kvdiManaged: {
      description:
        "also serve VDIClusters that have only a userdataSpec; kvdi's own volume step must not run",
      default: false,
    },
  },
  // A namespace that is not watched could hide a volume's holder.
  without: ['namespace'],
  controllers,
});

await main({
  name: 'stowage-userdata-volumes',
  version: packageJson.version,
  crds,
  service,
  commands: { list, adopt, purge },
});
