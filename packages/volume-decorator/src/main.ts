import { main } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { PersistentVolumeClaimRuntime } from './api.ts';
import { report } from './report/command.ts';
import { service } from './service.ts';

await main({
  name: 'stowage-volume-decorator',
  version: packageJson.version,
  crds: [PersistentVolumeClaimRuntime],
  service,
  commands: { report },
});
