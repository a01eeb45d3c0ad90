import { main } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { service } from './service.ts';

await main({ name: 'stowage-claim-autogrow', version: packageJson.version, crds: [], service });
