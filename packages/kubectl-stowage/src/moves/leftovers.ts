import { nextLeftover, performRemoval, type Removal } from '@stowage/claims';
import { keyOf, poll, unlessConflict } from '@stowage/reconcile';
import type { ClaimRun } from './run.ts';

/** Removes what the claim's ended moves have left. Resolves to whether there was anything. */
export function removeLeftovers(
  { api, claim, print, signal }: ClaimRun,
  copyNamespace: string,
): Promise<boolean> {
  let found = false;
  return poll(signal, async (progressed) => {
    const step = await nextLeftover(api, claim, copyNamespace);
    if (!step) return found;
    found = true;
    if (step !== 'wait' && (await performRemoval(api, step).then(() => true, unlessConflict))) {
      print(lineFor(step));
      progressed();
    }
    return undefined;
  });
}

function lineFor(step: Removal): string {
  switch (step.name) {
    case 'deleteJob':
      return `Deleted Job ${keyOf(step.job.metadata)}, which an earlier move had left.`;
    case 'deletePod':
      return `Deleted pod ${keyOf(step.pod.metadata)}, which an earlier move had left.`;
    case 'deleteClaim':
      return `Deleted claim ${keyOf(step.claim.metadata)}, which an earlier move had left.`;
    case 'removeFinalizer':
      return `Took an earlier move's finalizer off claim ${keyOf(step.claim.metadata)}.`;
    case 'retainLeftover':
      return `Retained volume ${step.volume.metadata.name}, since its folder may hold others' files.`;
  }
}
