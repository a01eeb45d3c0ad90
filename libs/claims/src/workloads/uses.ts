import { indexBy, keyOf, type Cache, type KubeObject, type Ref } from '@stowage/reconcile';
import type { Reader } from '../core/listing.ts';
import { Workloads, type Workload } from './workload.ts';

const setsByStem = indexBy(Workloads.StatefulSet, ({ metadata: { namespace }, claimTemplates }) =>
  claimTemplates?.stems.map((name) => keyOf({ namespace, name })),
);
const workloadsByClaim = Object.values(Workloads).map((workloads) =>
  indexBy(workloads, ({ metadata: { namespace }, mounts, clones = [] }) =>
    [...mounts.map(({ claimName }) => claimName), ...clones].map((name) => keyOf({ namespace, name })),
  ),
);

/** A way in which a workload's template names a claim. `Leftover`: a StatefulSet no longer has that ordinal. */
interface TemplateUse {
  use: 'Idle' | 'Leftover';
  readOnly: boolean;
}

/** How the workload's future pods would use the claim; empty if they would not. */
export function templateUses(workload: Workload, { metadata }: { metadata: Ref }): TemplateUse[] {
  if (workload.metadata.namespace !== metadata.namespace) return [];
  const { mounts, clones = [], claimTemplates, replicas = 1 } = workload;
  const named = [...mounts, ...clones.map((claimName) => ({ claimName, readOnly: true }))]
    .filter(({ claimName }) => claimName === metadata.name)
    .map(({ readOnly }) => ({ use: 'Idle' as const, readOnly }));

  const parts = splitOrdinal(metadata.name);
  if (!parts || !claimTemplates?.stems.includes(parts.stem)) return named;
  const replica = parts.ordinal - claimTemplates.firstOrdinal;
  return [...named, { use: replica >= 0 && replica < replicas ? 'Idle' : 'Leftover', readOnly: false }];
}

/** Asks the server which workloads name the claim, at any number of replicas. It needs `list` on {@link Workloads}. */
export async function workloadsNaming(api: Reader, claim: KubeObject): Promise<Workload[]> {
  const { namespace } = claim.metadata;
  const lists = await Promise.all(
    Object.values(Workloads).map(async ({ of, project }) =>
      (await api.list(of, { namespace })).flatMap((object) => project?.(object) ?? []),
    ),
  );
  return lists.flat().filter((workload) => templateUses(workload, claim).length > 0);
}

/** The same from a cache of {@link Workloads}. */
export function cachedWorkloadsNaming(cache: Cache, { metadata }: { metadata: Ref }): Workload[] {
  const name = splitOrdinal(metadata.name)?.stem;
  const key = keyOf(metadata);
  return [
    ...workloadsByClaim.flatMap((index) => cache.find(index, key)),
    ...(name ? cache.find(setsByStem, keyOf({ namespace: metadata.namespace, name })) : []),
  ];
}

/** Splits off a trailing ordinal, and no more: the stem's own hyphens are ambiguous. */
export function splitOrdinal(claimName: string): { stem: string; ordinal: number } | undefined {
  const [, stem, ordinal] = /^(.+)-(0|[1-9]\d*)$/.exec(claimName) ?? [];
  return stem === undefined ? undefined : { stem, ordinal: Number(ordinal) };
}
