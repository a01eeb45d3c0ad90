import { main } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { report } from './report/command.ts';

await main({ name: 'kubectl stowage report', version: packageJson.version, command: report });
