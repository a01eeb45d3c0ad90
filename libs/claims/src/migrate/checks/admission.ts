import {
  ApiError,
  ConflictError,
  Job,
  PersistentVolumeClaim,
  Pod,
  type Api,
  type Manifest,
} from '@stowage/reconcile';
import { copyPodFor, jobFor } from '../copy-job.ts';
import type { Journal } from '../journal-schema.ts';
import { successorFor } from '../successor.ts';
import { sourceClaimFor, targetClaimFor } from '../temporary.ts';
import type { Refusal } from './refusal.ts';

/** The server has understood the request, and would turn it down again. */
export function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && [400, 403, 404, 422].includes(error.code);
}

/** Has the server check all that the move would create, whichever way it ends. Resolves to its first objection. */
export async function admissionProblem({ dryRun }: Api, journal: Journal): Promise<Refusal | undefined> {
  const returning: Journal = { ...journal, phase: 'Returning', reason: '', failed: false };
  const claim = (manifest: Manifest<PersistentVolumeClaim>) => (): Promise<undefined> =>
    dryRun.create(PersistentVolumeClaim, manifest).then(() => undefined, allowTakenRoom);
  const trials: [
    what: string,
    trial: (() => Promise<string | undefined>) | undefined,
    remedy?: Refusal['remedy'],
  ][] = [
    ['the new claim', claim(successorFor(journal, 'new-volume'))],
    ['the claim on its way back', claim(successorFor(returning, journal.claim.spec.volumeName ?? ''))],
    [
      'the claim that has the new volume made',
      journal.target.provisioning && claim(targetClaimFor('new', journal)),
    ],
    ['a temporary claim for the old volume', claim(sourceClaimFor(journal))],
    ['a temporary claim for the new volume', claim(targetClaimFor('target', journal))],
    [
      'the copying Job',
      async () => inPod((await dryRun.create(Job, jobFor(journal, ''))).spec?.template),
      'copyNamespace',
    ],
    // Pod Security accepts a Job, and then silently never makes its pod.
    ['the copying pod', async () => inPod(await dryRun.create(Pod, copyPodFor(journal))), 'copyNamespace'],
  ];

  for (const [what, trial, remedy] of trials) {
    try {
      const text = await trial?.();
      if (text) return { text, remedy };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { text: `the server would refuse ${what}: ${error.message}`, remedy };
    }
  }
  return undefined;
}

/** A kubelet applies an `fsGroup` to the old volume too, though the containers mount that read-only. */
function inPod(pod: Pick<Pod, 'spec'> | undefined): string | undefined {
  return pod?.spec?.securityContext?.fsGroup === undefined
    ? undefined
    : "an admission policy gives the copying pod an fsGroup, which would change the old files' group and mode";
}

/** The claim will give up its name and its share of the quota. The server looks at these two last. */
function allowTakenRoom(error: unknown): undefined {
  if (!(error instanceof ConflictError || (isRefusal(error) && error.message.includes('exceeded quota:'))))
    throw error;
}
