import { hasFinalizer, isTerminating, someOf, type Pod } from '@stowage/reconcile';
import { namesOf } from '../in-use.ts';
import { asClaimUser, PROTECTION } from '../users.ts';
import { pointsAt } from '../volumes.ts';
import { hasStarted, holdUpOf, isLive, isVerified } from './copy-state.ts';
import { HOLD } from './journal.ts';
import { originalIn } from './name.ts';
import type { MoveState } from './observe.ts';
import { nextRemoval } from './removal.ts';
import { awaitPods, awaitRemoval, wait, type Step } from './steps.ts';
import { sourceClaimFor, targetClaimFor } from './temporary.ts';

/** Deleted but held by our finalizer, the claim keeps its name. Once Kubernetes has let go, no kubelet mounts it. */
export function lock(state: MoveState): Step | undefined {
  const { users } = state;
  const claim = originalIn(state);
  if (claim && !isTerminating(claim)) {
    if (users.length > 0) return intruded(users);
    return awaitNodes(state) ?? { name: hasFinalizer(claim, HOLD) ? 'fence' : 'holdName', claim };
  }
  if (claim && hasFinalizer(claim, PROTECTION)) return awaitPods(users);
  // A pod that was placed on a node since then only waits, and must not be waited for.
  const started = users.filter(hasStarted);
  return started.length > 0 ? intruded(started) : awaitNodes(state);
}

function intruded(pods: readonly Pod[]): Step {
  return {
    name: 'rollBack',
    reason: `${namesOf(pods.map(asClaimUser))} began to use the claim`,
    failed: false,
  };
}

function awaitNodes({ heldBy = [], volume }: MoveState): Step | undefined {
  return heldBy.length > 0
    ? wait(`volume ${volume.metadata.name} is still attached to ${someOf(heldBy)}`)
    : undefined;
}

/** Lends both volumes to the Job, and commits once it has verified the copy. */
export function copy(state: MoveState): Step {
  const { journal, volume, source, target, newVolume, job, copyPods } = state;
  if (!source) return { name: 'createTemporary', claim: sourceClaimFor(journal) };
  if (!pointsAt(volume, source)) return { name: 'lend', volume, claim: source };
  const provisioning = journal.target.provisioning && provision(state);
  if (provisioning) return provisioning;
  if (!target)
    return { name: 'createTemporary', claim: targetClaimFor('target', journal, newVolume?.metadata.name) };
  if (journal.target.provisioning && newVolume && !pointsAt(newVolume, target))
    return { name: 'lend', volume: newVolume, claim: target };
  // If someone deleted the Job, its pod may still be writing.
  if (!job) return copyPods.some(isLive) ? awaitPods(copyPods.filter(isLive)) : { name: 'startCopy', target };
  if (!newVolume) return wait(whyNoVolume(state) ?? holdUpOf(copyPods));
  return isVerified(state) ? { name: 'commit', volume: newVolume } : wait(holdUpOf(copyPods));
}

/** Has the volume made in the claim's namespace. That claim is gone, with any pod on it, before the Job gets the volume. */
function provision(state: MoveState): Step | undefined {
  const { journal, provisioning, temporary, storageClass } = state;
  const its = temporary.filter(({ claim }) => claim === provisioning);
  if (journal.target.volume) return nextRemoval([], its) ?? awaitRemoval(its, state);
  if (!provisioning) return { name: 'createTemporary', claim: targetClaimFor('new', journal) };
  return wait(whyNoVolume(state) ?? `it waits for a volume from ${String(storageClass?.provisioner)}`);
}

function whyNoVolume({ journal, storageClass, provisioningFailure }: MoveState): string | undefined {
  const name = journal.target.spec.storageClassName;
  if (name && !storageClass) return `it waits for a volume, and there is no StorageClass ${name}`;
  return provisioningFailure && `it waits for a volume: ${provisioningFailure}`;
}
