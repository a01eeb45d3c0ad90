import { main } from '@stowage/reconcile';
import packageJson from '../../package.json' with { type: 'json' };
import { migrateCommand } from './command.ts';

await main({ name: 'kubectl-stowage-migrate', version: packageJson.version, command: migrateCommand });
