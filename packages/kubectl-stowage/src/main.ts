import { main } from '@stowage/reconcile';
import { commands as homes } from '@stowage/userdata-volumes/commands';
import { report } from '@stowage/volume-decorator/commands';
import packageJson from '../package.json' with { type: 'json' };
import { cleanup } from './cleanup/command.ts';
import { grow } from './grow/command.ts';
import { migrate as migrateHomes } from './homes/migrate.ts';
import { migrate } from './migrate/command.ts';
import { restore } from './restore/command.ts';
import { undo } from './undo/command.ts';

await main({
  name: 'kubectl-stowage',
  version: packageJson.version,
  description: 'See, grow and move the volumes of a cluster, with nothing installed in it',
  commands: {
    report,
    grow,
    migrate,
    undo,
    cleanup,
    restore,
    homes: {
      description: "look after users' homes, which userdata-volumes serves",
      commands: { ...homes, migrate: migrateHomes },
    },
  },
});
