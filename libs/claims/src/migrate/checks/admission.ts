import { ApiError, ConflictError, Job, PersistentVolumeClaim, Pod, type Api } from '@stowage/reconcile';
import { copyPodFor, jobFor, sourceClaimFor, targetClaimFor } from '../copy-job.ts';
import type { Journal } from '../journal.ts';
import { successorFor } from '../successor.ts';

/** The server has understood the request, and would turn it down again. */
export function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && [400, 403, 404, 422].includes(error.code);
}

/** Has the server check all that the move would create, whichever way it ends. Resolves to its first objection. */
export async function admissionProblem({ dryRun }: Api, journal: Journal): Promise<string | undefined> {
  const returning: Journal = { ...journal, phase: 'Returning', reason: '', failed: false };
  const claims = {
    'the new claim': successorFor(journal, 'new-volume'),
    'the claim on its way back': successorFor(returning, journal.claim.spec.volumeName ?? ''),
    'a temporary claim for the old volume': sourceClaimFor(journal),
    'a temporary claim for the new volume': targetClaimFor(journal),
  };
  const trials: Record<string, () => Promise<unknown>> = {};
  for (const [what, claim] of Object.entries(claims))
    trials[what] = () => dryRun.create(PersistentVolumeClaim, claim).catch(allowTakenRoom);
  trials['the copying Job'] = () => dryRun.create(Job, jobFor(journal, ''));
  // Pod Security accepts a Job, and then silently never makes its pod.
  trials['the copying pod'] = () => dryRun.create(Pod, copyPodFor(journal));

  for (const [what, trial] of Object.entries(trials)) {
    try {
      await trial();
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return `the server would refuse ${what}: ${error.message}`;
    }
  }
  return undefined;
}

/** The claim will give up its name and its share of the quota. The server looks at these two last. */
function allowTakenRoom(error: unknown): void {
  if (!(error instanceof ConflictError || (isRefusal(error) && error.message.includes('exceeded quota:'))))
    throw error;
}
