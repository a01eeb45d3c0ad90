import {
  hasFinalizer,
  isTerminating,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Pod,
} from '@stowage/reconcile';
import { namesOf } from '../in-use.ts';
import { asClaimUser, PROTECTION } from '../users.ts';
import { pointsAt, RETAINED_BY } from '../volumes.ts';
import { hasStarted, holdUpOf, isLive, isVerified, whySpoiled } from './copy-state.ts';
import { HOLD } from './journal.ts';
import type { Scene } from './observe.ts';
import { blocked, wait, type Step } from './steps.ts';
import { heritageOf } from './successor.ts';

const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';

/** What a move does next. It depends on nothing but the scene, so any process can take over after any write. */
export function nextStep(scene: Scene): Step {
  const { journal, volume, newVolume } = scene;
  switch (journal.phase) {
    case 'Copying':
      return turnBack(scene) ?? fence(scene) ?? copy(scene);
    case 'Committed':
      if (!newVolume || isTerminating(newVolume)) return withoutNewVolume(scene, journal.newVolume);
      return clearAway(scene) ?? passName(scene, newVolume) ?? settle(scene, newVolume);
    case 'Returning':
      return discard(scene) ?? clearAway(scene) ?? passName(scene, volume) ?? closeReturned(scene);
    case 'Done':
      return { name: 'close' };
  }
}

function originalIn({ claim, journal }: Scene): PersistentVolumeClaim | undefined {
  return claim?.metadata.uid === journal.claim.uid ? claim : undefined;
}

const named = (pods: readonly Pod[]): string => namesOf(pods.map(asClaimUser));

function turnBack(scene: Scene): Step | undefined {
  if (scene.retreat) return { name: 'turnBack', ...scene.retreat };
  if (scene.homeless) return { name: 'turnBack', reason: 'its namespace is being deleted', failed: false };
  const reason = whySpoiled(scene);
  return reason === undefined ? undefined : { name: 'turnBack', reason, failed: true };
}

/** Deleted but held by our finalizer, the claim keeps its name. Once Kubernetes has let go, no kubelet mounts it. */
function fence(scene: Scene): Step | undefined {
  const { users } = scene;
  const claim = originalIn(scene);
  const intruded = (pods: readonly Pod[]): Step => ({
    name: 'turnBack',
    reason: `${named(pods)} began to use the claim`,
    failed: false,
  });
  if (claim && !isTerminating(claim))
    return users.length > 0
      ? intruded(users)
      : { name: hasFinalizer(claim, HOLD) ? 'fence' : 'holdName', claim };
  if (claim && hasFinalizer(claim, PROTECTION)) return awaitPods(users);
  // A pod that was placed on a node since then only waits, and must not be waited for.
  const started = users.filter(hasStarted);
  return started.length > 0 ? intruded(started) : undefined;
}

function awaitPods(pods: readonly Pod[]): Step {
  return wait(pods.length > 0 ? `it waits until these are gone: ${named(pods)}` : undefined);
}

function copy(scene: Scene): Step {
  const { volume, source, target, newVolume, job, copyPods } = scene;
  if (!source) return { name: 'createSource' };
  if (!pointsAt(volume, source)) return { name: 'lendOldVolume', source };
  if (!target) return { name: 'createTarget' };
  // If someone deleted the Job, its pod may still be writing.
  if (!job) return copyPods.some(isLive) ? awaitPods(copyPods.filter(isLive)) : { name: 'startCopy', target };
  if (!newVolume || !isVerified(scene)) return wait(holdUpOf(copyPods));
  return { name: policyOf(newVolume) === 'Retain' ? 'commit' : 'retainNewVolume', volume: newVolume };
}

function withoutNewVolume(scene: Scene, name: string): Step {
  const reason = `someone deleted the new volume ${name}`;
  // While the original claim stands, no workload has seen the new volume, so the old one is still current.
  if (originalIn(scene) ?? scene.retreat) return { name: 'turnBack', reason, failed: true };
  return blocked(
    `${reason}. The data from before the move is on volume ${scene.volume.metadata.name}: to go back to it, call the move off`,
  );
}

/** Decides what becomes of the new volume when its claim goes. One that was there before us is not ours to delete. */
function discard({ target, newVolume: volume }: Scene): Step | undefined {
  if (!target || !volume || !pointsAt(volume, target)) return undefined;
  const ours =
    isProvisioned(volume) && volume.metadata.creationTimestamp >= target.metadata.creationTimestamp;
  if (ours) return policyOf(volume) === 'Delete' ? undefined : { name: 'discardCopy', volume };
  const spared = policyOf(volume) === 'Retain' && volume.metadata.labels?.[RETAINED_BY];
  return spared ? undefined : { name: 'spareVolume', volume };
}

/** The temporary claims go only with the last copying pod, so nothing of ours has either volume mounted afterwards. */
function clearAway({ job, source, target, copyPods }: Scene): Step | undefined {
  if (job && !isTerminating(job)) return { name: 'removeJob', job };
  if (source && !isTerminating(source)) return { name: 'removeSource', claim: source };
  if (target && !isTerminating(target)) return { name: 'removeTarget', claim: target };
  return (source ?? target) && awaitPods(copyPods.filter(isLive));
}

/** Gives the claim's name to the volume. No API call swaps a claim, so the name is free between two of these steps. */
function passName(scene: Scene, volume: PersistentVolume): Step | undefined {
  const { claim, homeless } = scene;
  const original = originalIn(scene);
  if (original) return letGo(scene, original);
  if (homeless) return undefined;
  if (!claim) return wasCollected(scene, volume) ? undefined : { name: 'createClaim', volume };
  if (claim.spec?.volumeName !== volume.metadata.name)
    return blocked(
      `another claim has taken the name. The data is on volume ${volume.metadata.name}, which gets the name once that claim is deleted`,
    );
  if (!pointsAt(volume, claim)) return { name: 'bind', volume, claim };
  // Under `Delete`, a volume that still counts as `Released` would be destroyed.
  return claim.status?.phase === 'Bound' && volume.status?.phase === 'Bound' ? undefined : wait();
}

/** If the claim's owner has gone in mid-move, the garbage collector would take each successor in turn. */
function wasCollected({ journal: { claim } }: Scene, { spec }: PersistentVolume): boolean {
  const { name, uid } = spec?.claimRef ?? {};
  return claim.ownerReferences !== undefined && name === claim.name && uid !== claim.uid;
}

function letGo({ journal, users }: Scene, claim: PersistentVolumeClaim): Step | undefined {
  const held = hasFinalizer(claim, HOLD);
  if (!isTerminating(claim)) return held ? { name: 'keepClaim', claim } : undefined;
  if (hasFinalizer(claim, PROTECTION)) return awaitPods(users);
  const other = claim.metadata.finalizers?.find((finalizer) => finalizer !== HOLD);
  if (other) return blocked(`the finalizer ${other} holds the old claim`);
  const heritage = heritageOf(claim);
  const changed = JSON.stringify({ ...journal.claim, ...heritage }) !== JSON.stringify(journal.claim);
  return changed ? { name: 'recordHeritage', heritage } : { name: 'freeName', claim };
}

/** Kubernetes protects a deleted volume only until it is first released. After that, only our finalizer does. */
function closeReturned({ volume, claim }: Scene): Step {
  const { name } = volume.metadata;
  const doomed = isTerminating(volume) && !hasFinalizer(volume, VOLUME_PROTECTION);
  if (!doomed || !claim || !pointsAt(volume, claim)) return { name: 'close' };
  return blocked(
    `someone deleted volume ${name}, which only the finalizer ${HOLD} still keeps. ` +
      `Save it with "kubectl get pv ${name} -o yaml", remove that finalizer, and create it again`,
  );
}

/** The new volume gets its class's reclaim policy, unless it was made by hand, or that would now destroy it. */
function settle(scene: Scene, volume: PersistentVolume): Step {
  if (!isInService(scene, volume))
    return volume.metadata.labels?.[RETAINED_BY] ? { name: 'close' } : { name: 'labelOrphan', volume };
  const due = isProvisioned(volume) && policyOf(volume) !== scene.journal.target.reclaimPolicy;
  return due ? { name: 'restorePolicy', volume } : { name: 'close' };
}

/** The volume is bound to a claim of the original name, and both are there to stay. */
export function isInService({ claim, homeless }: Scene, volume: PersistentVolume): boolean {
  return claim !== undefined && !homeless && ![claim, volume].some(isTerminating) && pointsAt(volume, claim);
}

function isProvisioned({ metadata }: PersistentVolume): boolean {
  return metadata.annotations?.[PROVISIONED_BY] !== undefined;
}

function policyOf({ spec }: PersistentVolume): string | undefined {
  return spec?.persistentVolumeReclaimPolicy;
}
