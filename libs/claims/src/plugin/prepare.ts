import {
  addFinalizer,
  claimantOf,
  durationText,
  keyOf,
  PersistentVolumeClaim,
  Pod,
  UsageError,
} from '@stowage/reconcile';
import { namesOf } from '../in-use.ts';
import { openMove, planMove } from '../migrate/begin.ts';
import { HOLD, type Move } from '../migrate/journal.ts';
import { bytesOf, isLarger } from '../quantity.ts';
import { classNameOf, sizeOf, type ClaimSpec } from '../spec.ts';
import { asClaimUser, holdersOf } from '../users.ts';
import { pause, type Run } from './run.ts';

/** Shows the plan, asks, and waits for the claim's pods. Resolves to the move, unless none is to begin. */
export async function prepare(run: Run): Promise<Move | undefined> {
  const { flags, print } = run;
  const claim = await read(run);
  if (flags.abort) throw new Error(`Claim ${keyOf(run.claim)} has no unfinished move`);
  if (flags.toClass === undefined) throw new UsageError('Missing --to-class');
  const spec = targetSpec(claim, flags.toClass, flags.size);
  if (flags.toClass === classNameOf(claim) && !resizes(claim, flags.size)) {
    print(
      `Claim ${keyOf(run.claim)} is in class ${flags.toClass} already, on volume ${claim.spec?.volumeName ?? 'none'}.`,
    );
    return undefined;
  }

  describe(claim, await plan(run, claim, spec), await holders(run, claim)).forEach(print);
  if (flags.dryRun) return undefined;
  if (!flags.yes) await run.confirm('Move it?');
  await awaitPods(run, claim);

  // Hours may have passed since the checks.
  const now = await read(run);
  if (now.metadata.uid !== claim.metadata.uid) throw new Error('The claim was replaced in the meantime');
  return plan(run, now, spec);
}

async function read({ api, claim: ref }: Run): Promise<PersistentVolumeClaim> {
  const claim = await api.get(PersistentVolumeClaim, ref);
  if (!claim) throw new Error(`There is no claim ${ref.name} in namespace ${ref.namespace}`);
  return claim;
}

function presentSize({ spec, status }: PersistentVolumeClaim): string {
  const capacity = status?.capacity?.['storage'] ?? '';
  return isLarger(capacity, sizeOf(spec)) ? capacity : sizeOf(spec);
}

function resizes(claim: PersistentVolumeClaim, size: string | undefined): boolean {
  return size !== undefined && ![sizeOf(claim.spec), presentSize(claim)].map(bytesOf).includes(bytesOf(size));
}

/** What chose the old volume, or belongs to its driver, is left behind. */
function targetSpec(
  claim: PersistentVolumeClaim,
  storageClassName: string,
  size = presentSize(claim),
): ClaimSpec {
  const { volumeName, selector, volumeAttributesClassName, ...spec } = claim.spec ?? {};
  return { ...spec, storageClassName, resources: { requests: { storage: size } } };
}

async function plan(
  { api, flags, claim: ref }: Run,
  claim: PersistentVolumeClaim,
  spec: ClaimSpec,
): Promise<Move> {
  const { copyNamespace: namespace = ref.namespace, copyImage: image, copyDeadline: deadlineSeconds } = flags;
  const move = await planMove(api, { claim, spec, copier: { namespace, image, deadlineSeconds } });
  if ('refusal' in move) {
    const elsewhere = /copying|quota/.test(move.refusal)
      ? '. With --copy-namespace, the copy runs elsewhere'
      : '';
    throw new Error(`Claim ${keyOf(ref)} cannot be moved: ${move.refusal}${elsewhere}`);
  }
  // A controller's rights come with its chart. A person's may end anywhere.
  await openMove(api.dryRun, move);
  await addFinalizer(api.dryRun, PersistentVolumeClaim, claim, HOLD);
  await api.dryRun.delete(PersistentVolumeClaim, claim);
  return move;
}

function describe(
  claim: PersistentVolumeClaim,
  { volume, journal }: Move,
  pods: string | undefined,
): string[] {
  const { target, copier } = journal;
  const claimant = claimantOf(claim);
  return [
    `Plan for claim ${keyOf(claim.metadata)}:`,
    `  From:  volume ${volume.metadata.name}, ${presentSize(claim)} of class "${classNameOf(claim)}". It is retained afterwards.`,
    `  To:    a new volume, ${sizeOf(target.spec)} of class "${String(target.spec.storageClassName)}".`,
    `  Copy:  a Job in namespace ${copier.namespace}, with the image ${copier.image}, for at most ${durationText(copier.deadlineSeconds)}.`,
    '  Pods:  none can mount the claim until the move ends.',
    ...(pods ? [`         It begins once you have stopped these: ${pods}.`] : []),
    ...(claimant ? [`  Note:  the claim belongs to ${claimant}, which may undo the move.`] : []),
  ];
}

async function holders(
  { api, claim: { namespace } }: Run,
  claim: PersistentVolumeClaim,
): Promise<string | undefined> {
  const pods = holdersOf(claim, (await api.list(Pod, { namespace })).map(asClaimUser));
  return pods.length > 0 ? namesOf(pods) : undefined;
}

async function awaitPods(run: Run, claim: PersistentVolumeClaim): Promise<void> {
  for (let looks = 0, told = ''; ; looks++) {
    const pods = await holders(run, claim);
    if (!pods) return;
    if (pods !== told) run.print(`Waiting until these are gone: ${pods}.`);
    told = pods;
    await pause(run, looks);
  }
}
