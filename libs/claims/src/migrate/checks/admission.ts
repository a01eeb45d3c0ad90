import { claimOf } from '../journal.ts';
import {
  ApiError,
  ConflictError,
  Job,
  PersistentVolumeClaim,
  Pod,
  Secret,
  type Api,
  type Manifest,
} from '@stowage/reconcile';
import { jobFor, jobPodFor } from '../job/manifest.ts';
import { isLive, type Journal } from '../journal-schema.ts';
import { DEFAULT_RESOURCES, type Resources } from '../pod-spec.ts';
import { NetworkPolicy, networkPolicyFor, receiverFor, secretFor, senderFor } from '../pods/manifests.ts';
import { successorFor } from '../successor.ts';
import { sourceClaimFor, targetClaimFor, targetPartOf } from '../temporary.ts';
import type { Refusal } from './refusal.ts';

/** Something to create, and a dry run that resolves to an objection of our own, if there is one. */
type Trial = [what: string, run: () => Promise<string | undefined>, remedy?: Refusal['remedy']];

const exactly = (cpu: string, memory: string): Resources => ({
  requests: { cpu, memory },
  limits: { cpu, memory },
});

/** In order of preference. Quotas ask for limits, and limit ranges bound them or fill them in. */
const RESOURCES: Resources[] = [
  DEFAULT_RESOURCES,
  { ...DEFAULT_RESOURCES, limits: { cpu: '1', memory: '1Gi' } },
  exactly('500m', '512Mi'),
  {},
  exactly('100m', '256Mi'),
];

/** The server has understood the request, and would turn it down again. */
export function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && [400, 403, 404, 422].includes(error.code);
}

/**
 * Has the server check all that the move would create, whichever way it ends. Resolves to its first objection, or to
 * the journal with resources that it admits.
 */
export async function admit({ dryRun }: Api, journal: Journal): Promise<Journal | { refusal: Refusal }> {
  const refusal = await firstObjection(claimTrials(dryRun, journal));
  return refusal ? { refusal } : admitCopier(journal, (sized) => copierTrials(dryRun, sized));
}

/** One request as a rule, for what most often stands in the way: the namespace admits no copying pod. */
export async function objectionToPods({ dryRun }: Api, journal: Journal): Promise<Refusal | undefined> {
  const admitted = await admitCopier(journal, (sized) => copierTrials(dryRun, sized).slice(0, 1));
  return 'refusal' in admitted ? admitted.refusal : undefined;
}

async function admitCopier(
  journal: Journal,
  trialsFor: (journal: Journal) => Trial[],
): Promise<Journal | { refusal: Refusal }> {
  let refusal: Refusal | undefined;
  for (const resources of journal.copier.resources ? [journal.copier.resources] : RESOURCES) {
    const sized = { ...journal, copier: { ...journal.copier, resources } };
    refusal = await firstObjection(trialsFor(sized));
    if (!refusal) return sized;
    if (!/cpu|memory|limit/i.test(refusal.text)) break;
  }
  return refusal ? { refusal } : journal;
}

function copierTrials(api: Api, journal: Journal): Trial[] {
  if (journal.undoes) return [];
  return journal.copier.pods ? podTrials(api, journal) : jobTrials(api, journal);
}

function claimTrials(api: Api, journal: Journal): Trial[] {
  const returning: Journal = { ...journal, phase: 'Returning', reason: '', failed: false };
  const successors = {
    'the new claim': successorFor(journal, 'new-volume'),
    'the claim on its way back': successorFor(returning, journal.claim.spec.volumeName ?? ''),
  };
  const temporary = {
    'the claim that has the new volume made': journal.target.provisioning && targetClaimFor('new', journal),
    'a temporary claim for the old volume': isLive(journal) ? undefined : sourceClaimFor(journal),
    'a temporary claim for the new volume': targetClaimFor(targetPartOf(journal), journal),
  };
  const claims = [
    ...(journal.home ? [] : Object.entries(successors)),
    ...(journal.undoes ? [] : Object.entries(temporary)),
  ];
  return claims.flatMap(([what, claim]): Trial[] =>
    claim
      ? [[what, () => api.create(PersistentVolumeClaim, claim).then(() => undefined, allowTakenRoom)]]
      : [],
  );
}

function jobTrials(api: Api, journal: Journal): Trial[] {
  return [
    // Pod Security accepts a Job, and then silently never makes its pod.
    ['the copying pod', async () => inPod(await api.create(Pod, jobPodFor(journal))), 'copyNamespace'],
    [
      'the copying Job',
      async () => inPod((await api.create(Job, jobFor(journal, ''))).spec?.template),
      'copyNamespace',
    ],
  ];
}

function podTrials(api: Api, journal: Journal): Trial[] {
  const target = claimOf(journal);
  const receiver = receiverFor(journal, target);
  // A dry run adds nothing up, so this one stands for both pods before a quota.
  const containers = receiver.spec?.containers.flatMap((one) => [one, { ...one, name: 'sender' }]) ?? [];
  const pod = (manifest: Manifest<Pod>) => async (): Promise<string | undefined> =>
    inPod(await api.create(Pod, manifest));
  return [
    ['the copying pods', pod({ ...receiver, spec: { ...receiver.spec, containers } }), 'copyNamespace'],
    ['the sender', pod(senderFor(journal, target, { host: '' })), 'copyNamespace'],
    ["the copy's Secret", () => api.create(Secret, secretFor(journal, target)).then(() => undefined)],
    [
      "the copy's NetworkPolicy",
      () => api.create(NetworkPolicy, networkPolicyFor(journal, target)).then(() => undefined),
    ],
  ];
}

async function firstObjection(trials: readonly Trial[]): Promise<Refusal | undefined> {
  for (const [what, run, remedy] of trials) {
    try {
      const text = await run();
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

/** The object will give up its name and its share of the quota. The server looks at these two last. */
export function allowTakenRoom(error: unknown): undefined {
  if (!(error instanceof ConflictError || (isRefusal(error) && error.message.includes('exceeded quota:'))))
    throw error;
}
