import {
  matchesLabels,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  type LabelSelector,
} from '@stowage/reconcile';
import type { Reader } from '../core/listing.ts';
import { classNameOf, type ClaimSpec } from '../core/spec.ts';
import { VolumeAttributesClass } from '../core/unbound.ts';
import { satisfies } from '../core/volumes.ts';
import { provisions } from './checks/driver.ts';
import type { MovePlan } from './checks/obstacles.ts';
import { ResourceQuota } from './checks/quota.ts';
import type { Journal } from './journal-schema.ts';
import { moveOn } from './journal.ts';
import type { Surroundings } from './placement/place.ts';
import { reachOfClass, reachOfVolume } from './placement/topology.ts';
import type { PlanSource } from './plan-source.ts';
import { isFinished } from './pod-status.ts';
import { volumeSpecOf } from './temporary.ts';

/** What the checks before a move, and the choice of a place, go by. */
export type PlanFacts = Omit<MovePlan, 'claim' | 'volume' | 'journal'> &
  Omit<Surroundings, 'volume' | 'destination' | 'tolerations'> & { oldClass: StorageClass | undefined };

export async function planFacts(
  { reader, consumersIn }: PlanSource,
  claim: PersistentVolumeClaim,
  journal: Journal,
): Promise<PlanFacts> {
  const { namespace } = journal.claim;
  const spec = volumeSpecOf(journal);
  const [storageClass, oldClass, attributesClass, nodes, around, ...quotas] = await Promise.all([
    reader.get(StorageClass, { name: spec.storageClassName ?? '' }),
    reader.get(StorageClass, { name: classNameOf(claim) }),
    reader.get(VolumeAttributesClass, { name: spec.volumeAttributesClassName ?? '' }),
    reader.list(Node),
    consumersIn(namespace),
    ...[...new Set([namespace, journal.copier.namespace])].map((name) =>
      reader.list(ResourceQuota, { namespace: name }),
    ),
  ]);
  const isMade = provisions(storageClass, spec);
  const spares = isMade
    ? []
    : (await reader.list(PersistentVolume)).filter((volume) => isSpareFor(volume, spec));
  const places = isMade ? [reachOfClass(storageClass)] : spares.map(reachOfVolume);
  const users = around.podsOn(claim).filter((pod) => pod.spec?.nodeName);
  const consumers = around.of(claim).map(async (consumer) => {
    const others = consumer.claims.filter((name) => name !== claim.metadata.name);
    const volumes = await Promise.all(others.map((name) => volumesOf(reader, name, journal)));
    return { ...consumer, volumes: volumes.flat() };
  });
  return {
    claimTemplates: around
      .of(claim)
      .flatMap(({ name, template }) => (template?.spec ? { of: name, spec: template.spec } : [])),
    ...{ storageClass, oldClass, attributesClass, nodes, spares, users },
    quotas: quotas.flat(),
    others: around.pods.filter((pod) => pod.spec?.nodeName && !users.includes(pod) && !isFinished(pod)),
    consumers: await Promise.all(consumers),
    offered: {
      of: `a volume of class "${String(spec.storageClassName)}"`,
      reach: places.includes(undefined) ? undefined : places.flatMap((reach) => reach ?? []),
    },
  };
}

/** Where another claim of the same pods may end. A companion that has yet to begin will follow this one. */
async function volumesOf(reader: Reader, name: string, journal: Journal): Promise<PersistentVolume[]> {
  const companion = journal.companions?.find((each) => each.name === name);
  const claim = await reader.get(PersistentVolumeClaim, { namespace: journal.claim.namespace, name });
  const volume = await reader.get(PersistentVolume, { name: claim?.spec?.volumeName ?? '' });
  const move = moveOn(volume);
  const next = await reader.get(PersistentVolume, { name: move?.journal.target.volume?.name ?? '' });
  const leaves = companion?.volume === volume?.metadata.name && (!move || next);
  return [leaves ? undefined : volume, next].filter((each) => each !== undefined);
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
