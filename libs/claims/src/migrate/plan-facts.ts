import {
  matchesLabels,
  Node,
  PersistentVolume,
  Pod,
  StorageClass,
  type Api,
  type LabelSelector,
  type PersistentVolumeClaim,
} from '@stowage/reconcile';
import { classNameOf, type ClaimSpec } from '../core/spec.ts';
import { VolumeAttributesClass } from '../core/unbound.ts';
import { asClaimUser, mountOf } from '../core/users.ts';
import { satisfies } from '../core/volumes.ts';
import { provisions } from './checks/driver.ts';
import type { MovePlan } from './checks/obstacles.ts';
import { ResourceQuota } from './checks/quota.ts';
import type { Journal } from './journal-schema.ts';
import { consumersOf } from './placement/consumers.ts';
import type { Surroundings } from './placement/place.ts';
import { reachOfClass, reachOfVolume } from './placement/topology.ts';
import { isFinished } from './pod-status.ts';
import { volumeSpecOf } from './temporary.ts';

/** What the checks before a move, and the choice of a place, go by. */
export type PlanFacts = Omit<MovePlan, 'claim' | 'volume' | 'journal'> &
  Omit<Surroundings, 'volume' | 'destination' | 'tolerations'> & { oldClass: StorageClass | undefined };

export async function planFacts(
  api: Api,
  claim: PersistentVolumeClaim,
  journal: Journal,
): Promise<PlanFacts> {
  const { namespace } = journal.claim;
  const spec = volumeSpecOf(journal);
  const [storageClass, oldClass, attributesClass, nodes, pods, ...quotas] = await Promise.all([
    api.get(StorageClass, { name: spec.storageClassName ?? '' }),
    api.get(StorageClass, { name: classNameOf(claim) }),
    api.get(VolumeAttributesClass, { name: spec.volumeAttributesClassName ?? '' }),
    api.list(Node),
    api.list(Pod, { namespace }),
    ...[...new Set([namespace, journal.copier.namespace])].map((name) =>
      api.list(ResourceQuota, { namespace: name }),
    ),
  ]);
  const isMade = provisions(storageClass, spec);
  const spares = isMade
    ? []
    : (await api.list(PersistentVolume)).filter((volume) => isSpareFor(volume, spec));
  const places = isMade ? [reachOfClass(storageClass)] : spares.map(reachOfVolume);
  const scheduled = pods.filter((pod) => pod.spec?.nodeName);
  const users = scheduled.filter((pod) => mountOf(asClaimUser(pod), claim));
  return {
    ...{ storageClass, oldClass, attributesClass, nodes, spares, users },
    quotas: quotas.flat(),
    others: scheduled.filter((pod) => !users.includes(pod) && !isFinished(pod)),
    consumers: await consumersOf(api, claim, pods),
    offered: {
      of: `a volume of class "${String(spec.storageClassName)}"`,
      reach: places.includes(undefined) ? undefined : places.flatMap((reach) => reach ?? []),
    },
  };
}

function isSpareFor(volume: PersistentVolume, wanted: ClaimSpec): boolean {
  return (
    volume.status?.phase === 'Available' &&
    !volume.spec?.claimRef &&
    (volume.spec?.storageClassName ?? '') === wanted.storageClassName &&
    satisfies(volume, wanted) &&
    matchesLabels(volume, (wanted.selector ?? {}) as LabelSelector)
  );
}
