import { keyOf, type Cache, type Ref, type View } from '@stowage/reconcile';
import { groupBy } from '../core/group-by.ts';
import { ClaimUsers } from '../core/users.ts';
import { ownersOf, topLevelOf, topLevelOfPod, type TopLevel } from './owners.ts';
import { cachedWorkloadsNaming, templateUses } from './uses.ts';
import type { Workload } from './workload.ts';

/** A claim that does not exist, though a pod or a template names it. */
export interface MissingClaim extends Required<Ref> {
  /** Top-level workloads, each once. */
  namedBy: TopLevel['reference'][];
  hasPods: boolean;
}

/** Goes through the cached pods and these workloads. The claims that Kubernetes makes by itself are left out. */
export function missingClaims(
  cache: Cache,
  workloads: readonly View<Workload>[],
  exists: (claim: Ref) => boolean,
): MissingClaim[] {
  const pods = cache.list(ClaimUsers).filter(({ finished }) => !finished);
  const namings = [...pods, ...workloads.flatMap((view) => cache.list(view))].flatMap((by) =>
    by.mounts.flatMap((mount) => {
      const claim = { namespace: by.metadata.namespace ?? '', name: mount.claimName };
      return ('ephemeral' in mount && mount.ephemeral) || exists(claim) ? [] : { claim, by };
    }),
  );
  return [...groupBy(namings, ({ claim }) => [keyOf(claim)]).values()].flatMap((group) => {
    const objects = group.map(({ by }) => by);
    const owners = ownersOf(objects, cache);
    const tops = objects.map((by) => ('type' in by ? topLevelOf(by, owners) : topLevelOfPod(by, owners)));
    const namedBy = [...new Map(tops.map(({ reference }) => [reference.uid, reference])).values()];
    return group[0] ? { ...group[0].claim, namedBy, hasPods: objects.some((by) => !('type' in by)) } : [];
  });
}

/** The workloads that would use a claim that does not exist, such as `Deployment web`. */
export type WaitersFor = (claim: Required<Ref>) => string[];

/** A StatefulSet counts too, unless it has been scaled down past that claim: it would start with an empty one. */
export function waitersIn(
  cache: Cache,
  workloads: readonly View<Workload>[],
  exists: (claim: Ref) => boolean,
): WaitersFor {
  const missing = new Map(
    missingClaims(cache, workloads, exists).map((claim) => [keyOf(claim), claim.namedBy]),
  );
  return (metadata) => {
    const sets = cachedWorkloadsNaming(cache, { metadata })
      .filter(
        (one) => one.replicas === 0 || templateUses(one, { metadata }).some(({ use }) => use === 'Idle'),
      )
      .map(({ type, metadata: { name } }) => ({ kind: type.kind, name }));
    return (missing.get(keyOf(metadata)) ?? sets).map(({ kind, name }) => `${kind} ${name}`);
  };
}
