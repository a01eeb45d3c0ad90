import { defineService } from '@stowage/reconcile';
import { volumeAffinity } from './affinity.ts';
import { tenants } from './controller.ts';
import { DEFAULT_REGISTRY, parseRegistry } from './driver/options.ts';

export const service = defineService({
  description: 'Installs the KubeVirt CSI node plugin and its classes in a guest cluster',
  flags: {
    overwriteRegistry: {
      description: "registry of the plugin's default images",
      placeholder: 'host',
      default: DEFAULT_REGISTRY,
      parse: parseRegistry,
    },
  },
  // A claim in any namespace keeps its class alive.
  without: ['namespace'],
  // Kubermatic's own, so that the two operators never run at once.
  leaseName: '1ab14ea8.kubevirt.io',
  controllers: ({ overwriteRegistry }) => [tenants(overwriteRegistry), volumeAffinity],
});
