import { main } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { Tenant } from './api.ts';
import { images } from './images.ts';
import { service } from './service.ts';

await main({
  name: 'stowage-kubevirt-csi-tenant',
  version: packageJson.version,
  crds: [Tenant],
  service,
  commands: { images },
});
