import { defineCommand } from '@stowage/reconcile';
import { podSpecFor } from './driver/daemon-set.ts';
import { DEFAULT_REGISTRY, registryFlag } from './driver/options.ts';

export const images = defineCommand({
  description:
    "list the plugin's default images; with --overwrite-registry, each beside its name in that mirror",
  offline: true,
  flags: { overwriteRegistry: registryFlag },
  run({ overwriteRegistry }, { print }) {
    const lists = [...new Set([DEFAULT_REGISTRY, overwriteRegistry])].map(imagesIn);
    for (const i of imagesIn(DEFAULT_REGISTRY).keys()) print(lists.map((list) => list[i]).join(' '));
  },
});

function imagesIn(registry: string): string[] {
  return podSpecFor({}, registry).containers.flatMap(({ image }) => image ?? []);
}
