import { PROVISIONER } from '../core/unbound.ts';
import { pointsAt } from '../core/volumes.ts';
import type { MoveState } from './observe.ts';
import { nextRemoval } from './removal.ts';
import { awaitRemoval, wait, type Step } from './steps.ts';
import { targetClaimFor, targetPartOf } from './temporary.ts';

/** The next step towards a claim through which the copy can mount the new volume. It may still be unbound. */
export function provideTarget(state: MoveState): Step | undefined {
  const { journal, target, newVolume } = state;
  const provisioning = journal.target.provisioning && provision(state);
  if (provisioning) return provisioning;
  if (!target) {
    const claim = targetClaimFor(targetPartOf(journal), journal, newVolume?.metadata.name);
    return { name: 'createTemporary', claim };
  }
  return journal.target.provisioning && newVolume && !pointsAt(newVolume, target)
    ? { name: 'bindTemporary', volume: newVolume, claim: target }
    : undefined;
}

/** Has the volume made in the claim's namespace. That claim is gone, with any pod on it, before the copy gets the volume. */
function provision(state: MoveState): Step | undefined {
  const { journal, provisioning, temporary } = state;
  const its = temporary.filter(({ claim }) => claim === provisioning);
  if (journal.target.volume) return nextRemoval({ claims: its }) ?? awaitRemoval(its, state);
  if (!provisioning) return { name: 'createTemporary', claim: targetClaimFor('new', journal) };
  return wait(whyNoVolume(state));
}

export function whyNoVolume({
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
