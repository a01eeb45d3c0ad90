import { ConflictError, keyOf } from '@stowage/reconcile';
import { nextLeftover } from '../migrate/leftovers.ts';
import { performRemoval, type Removal } from '../migrate/removal.ts';
import { pause, type Run } from './run.ts';

/** Removes what the claim's ended moves have left. Resolves to whether there was anything. */
export async function cleanUp(run: Run, copyNamespace: string): Promise<boolean> {
  const { api, claim, print } = run;
  for (let looks = 0; ; looks++) {
    const step = await nextLeftover(api, claim, copyNamespace);
    if (!step) return looks > 0;
    if (step === 'wait') await pause(run, looks);
    else if (await performRemoval(api, step).then(() => true, lostRace)) print(lineFor(step));
  }
}

/** The next look shows what the other party has done. */
function lostRace(error: unknown): false {
  if (!(error instanceof ConflictError)) throw error;
  return false;
}

function lineFor(step: Removal): string {
  switch (step.name) {
    case 'deleteJob':
      return `Deleted Job ${keyOf(step.job.metadata)}, which an earlier move had left.`;
    case 'deleteClaim':
      return `Deleted claim ${keyOf(step.claim.metadata)}, which an earlier move had left.`;
    case 'removeFinalizer':
      return `Took an earlier move's finalizer off claim ${keyOf(step.claim.metadata)}.`;
    case 'spareVolume':
      return `Retained volume ${step.volume.metadata.name}, since its folder may hold others' files.`;
  }
}
