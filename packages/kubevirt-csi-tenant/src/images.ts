import { defineCommand } from '@stowage/reconcile';
import { CONTAINERS } from './driver/daemon-set.ts';
import { DEFAULT_REGISTRY, registryFlag } from './driver/options.ts';

export const images = defineCommand({
  description:
    "list the plugin's default images; with --overwrite-registry, each beside its name in that mirror",
  offline: true,
  flags: { overwriteRegistry: registryFlag },
  run({ overwriteRegistry }, { print }) {
    const registries = [...new Set([DEFAULT_REGISTRY, overwriteRegistry])];
    for (const { image } of Object.values(CONTAINERS))
      print(registries.map((registry) => `${registry}/${image}`).join(' '));
  },
});
