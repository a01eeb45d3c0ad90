import { main } from '@stowage/reconcile';
import { adopt, list, purge } from '@stowage/userdata-volumes/commands';
import { report } from '@stowage/volume-decorator/commands';
import packageJson from '../package.json' with { type: 'json' };
import { migrate } from './migrate/command.ts';

await main({
  name: 'kubectl-stowage',
  version: packageJson.version,
  description: 'See and move the volumes of a cluster, with nothing installed in it',
  commands: {
    report,
    migrate,
    homes: {
      description: "look after users' homes, which userdata-volumes serves",
      commands: { list, adopt, purge },
    },
  },
});
