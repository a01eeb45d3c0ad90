import { ClaimUsers, usersByClaim, type ClaimUser } from '@stowage/claims';
import {
  controllerOf,
  CronJob,
  CSIDriver,
  DaemonSet,
  Deployment,
  indexBy,
  Job,
  keyOf,
  PersistentVolume,
  Pod,
  ReplicaSet,
  StatefulSet,
  view,
  VolumeAttachment,
  type Cache,
  type Context,
  type KubeObject,
  type Source,
} from '@stowage/reconcile';
import type { Claim } from './facts/claim.ts';
import type { Situation } from './facts/situation.ts';
import { asAttachment, asDriver, asVolume, type Volume } from './facts/volume.ts';
import * as workload from './facts/workload.ts';
import type { Workload } from './facts/workload.ts';

const Volumes = view(PersistentVolume, { project: asVolume });
const Drivers = view(CSIDriver, { project: asDriver });
const Attachments = view(VolumeAttachment, { project: asAttachment });
const StatefulSets = view(StatefulSet, { project: workload.fromStatefulSet });
const workloadViews = [
  view(CronJob, { project: workload.fromCronJob }),
  view(DaemonSet, { project: workload.fromDaemonSet }),
  view(Deployment, { project: workload.fromDeployment }),
  view(Job, { project: workload.fromJob }),
  view(ReplicaSet, { project: workload.fromReplicaSet }),
  StatefulSets,
];

const attachmentsByVolume = indexBy(Attachments, ({ volumeName }) => volumeName);
const setsByStem = indexBy(StatefulSets, ({ metadata: { namespace }, claimTemplates }) =>
  claimTemplates?.stems.map((name) => keyOf({ namespace, name })),
);
const workloadsByClaim = workloadViews.map((workloads) =>
  indexBy(workloads, ({ metadata: { namespace }, mounts }) =>
    mounts.map(({ claimName }) => keyOf({ namespace, name: claimName })),
  ),
);

/** The views that {@link observe} reads. */
export const observed: readonly Source[] = [ClaimUsers, Volumes, Drivers, Attachments, ...workloadViews];

/** Gathers what surrounds a claim. `usedBefore`: a user of this very claim is on record. */
export async function observe(claim: Claim, usedBefore: boolean, context: Context): Promise<Situation> {
  const { cache } = context;
  const volume = await volumeOf(claim, context);
  const cached = cache.find(usersByClaim, keyOf(claim.metadata));
  const pods = usedBefore ? cached : await withoutGhosts(cached, claim, context);
  const templates = templatesNaming(claim, cache);
  return {
    claim,
    volume,
    driver: volume?.driver ? cache.get(Drivers, { name: volume.driver }) : undefined,
    // A pending claim may name a volume that is another's.
    attachments:
      claim.volumeName && claim.phase !== 'Pending' ? cache.find(attachmentsByVolume, claim.volumeName) : [],
    pods,
    templates,
    owners: ownersOf([...pods, ...templates], cache),
  };
}

/** A lagging watch may still show a pod of an earlier claim of this name, which must not enter this one's history. */
async function withoutGhosts(pods: ClaimUser[], claim: Claim, { api }: Context): Promise<ClaimUser[]> {
  const real: ClaimUser[] = [];
  for (const pod of pods) {
    const { creationTimestamp, uid } = pod.metadata;
    const newer = creationTimestamp > claim.metadata.creationTimestamp;
    if (newer || (await api.get(Pod, pod.metadata))?.metadata.uid === uid) real.push(pod);
  }
  return real;
}

async function volumeOf(
  { volumeName: name, phase }: Claim,
  { cache, api }: Context,
): Promise<Volume | undefined> {
  if (!name || phase !== 'Bound') return undefined;
  const cached = cache.get(Volumes, { name });
  if (cached) return cached;
  // The watch on volumes may only be behind the one on claims, and `Lost` must not be a false alarm.
  const live = await api.get(PersistentVolume, { name });
  return live && asVolume(live);
}

function templatesNaming({ metadata }: Claim, cache: Cache): Workload[] {
  const stem = workload.splitOrdinal(metadata.name)?.stem;
  return [
    ...workloadsByClaim.flatMap((index) => cache.find(index, keyOf(metadata))),
    ...(stem ? cache.find(setsByStem, keyOf({ namespace: metadata.namespace, name: stem })) : []),
  ];
}

function ownersOf(objects: readonly KubeObject[], cache: Cache): Map<string, Workload> {
  const owners = new Map<string, Workload>();
  const climb = (object: KubeObject): void => {
    const reference = controllerOf(object);
    if (!reference || owners.has(reference.uid)) return;
    const workloads = workloadViews.find(({ of }) => of.kind === reference.kind);
    const owner =
      workloads && cache.get(workloads, { namespace: object.metadata.namespace, name: reference.name });
    // The UID rules out a successor of the same name, and another group's kind of the same name.
    if (owner?.metadata.uid !== reference.uid) return;
    owners.set(reference.uid, owner);
    climb(owner);
  };
  objects.forEach(climb);
  return owners;
}
