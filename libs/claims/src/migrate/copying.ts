import { hasFinalizer, isTerminating, someOf, type Pod } from '@stowage/reconcile';
import { namesOf } from '../core/in-use.ts';
import { MOVE_FINALIZER } from '../core/keys.ts';
import { PROVISIONER } from '../core/unbound.ts';
import { asClaimUser, PROTECTION } from '../core/users.ts';
import { pointsAt } from '../core/volumes.ts';
import { hasStarted, isLive, isVerified, whyWaiting } from './copy-state.ts';
import type { MoveState } from './observe.ts';
import { originalIn } from './rebinding.ts';
import { nextRemoval } from './removal.ts';
import { awaitPods, awaitRemoval, wait, type Step } from './steps.ts';
import { sourceClaimFor, targetClaimFor } from './temporary.ts';

/** Deleted but held by our finalizer, the claim keeps its name. Once Kubernetes has let go, no kubelet mounts it. */
export function lock(state: MoveState): Step | undefined {
  const { users } = state;
  const claim = originalIn(state);
  if (claim && !isTerminating(claim)) {
    if (users.length > 0) return rollBackFor(users);
    return (
      awaitNodes(state) ?? {
        name: hasFinalizer(claim, MOVE_FINALIZER) ? 'deleteOriginal' : 'addFinalizer',
        claim,
      }
    );
  }
  if (claim && hasFinalizer(claim, PROTECTION)) return awaitPods(users);
  // A pod that was placed on a node since then only waits, and must not be waited for.
  const started = users.filter(hasStarted);
  return started.length > 0 ? rollBackFor(started) : awaitNodes(state);
}

function rollBackFor(pods: readonly Pod[]): Step {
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
  if (!pointsAt(volume, source)) return { name: 'bindTemporary', volume, claim: source };
  const provisioning = journal.target.provisioning && provision(state);
  if (provisioning) return provisioning;
  if (!target)
    return { name: 'createTemporary', claim: targetClaimFor('target', journal, newVolume?.metadata.name) };
  if (journal.target.provisioning && newVolume && !pointsAt(newVolume, target))
    return { name: 'bindTemporary', volume: newVolume, claim: target };
  // If someone deleted the Job, its pod may still be writing.
  if (!job) return copyPods.some(isLive) ? awaitPods(copyPods.filter(isLive)) : { name: 'startCopy', target };
  if (!newVolume) return wait(whyNoVolume(state) ?? whyWaiting(copyPods));
  return isVerified(state) ? { name: 'commit', volume: newVolume } : wait(whyWaiting(copyPods));
}

/** Has the volume made in the claim's namespace. That claim is gone, with any pod on it, before the Job gets the volume. */
function provision(state: MoveState): Step | undefined {
  const { journal, provisioning, temporary } = state;
  const its = temporary.filter(({ claim }) => claim === provisioning);
  if (journal.target.volume) return nextRemoval([], its) ?? awaitRemoval(its, state);
  if (!provisioning) return { name: 'createTemporary', claim: targetClaimFor('new', journal) };
  return wait(whyNoVolume(state));
}

function whyNoVolume({
  journal,
  storageClass,
  provisioningFailure,
  provisioning,
  target,
}: MoveState): string | undefined {
  const name = journal.target.spec.storageClassName;
  if (name && !storageClass) return `it waits for a volume, and there is no StorageClass ${name}`;
  if (provisioningFailure) return `it waits for a volume: ${provisioningFailure}`;
  const provisioner = (provisioning ?? target)?.metadata.annotations?.[PROVISIONER];
  return provisioner && `it waits for a volume from ${provisioner}`;
}
