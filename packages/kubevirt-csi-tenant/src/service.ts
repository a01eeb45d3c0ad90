import { defineService } from '@stowage/reconcile';
import { volumeAffinity } from './affinity.ts';
import { tenants } from './controller.ts';
import { registryFlag } from './driver/options.ts';

export const service = defineService({
  description: 'Installs the KubeVirt CSI node plugin and its classes in a guest cluster',
  flags: { overwriteRegistry: registryFlag },
  // A claim in any namespace keeps its class alive.
  without: ['namespace'],
  // Kubermatic's own, so that the two operators never run at once.
  leaseName: '1ab14ea8.kubevirt.io',
  controllers: ({ overwriteRegistry }) => [tenants(overwriteRegistry), volumeAffinity],
});
