import {
  asClaimUser,
  copierFrom,
  holdersOf,
  isLarger,
  MOVE_FINALIZER,
  namesOf,
  openMove,
  planMove,
  sizeOf,
  specOf,
  type ClaimUser,
  type Move,
  type PlannedMove,
  type Refusal,
} from '@stowage/claims';
import { sizeText } from '@stowage/kubelet-stats';
import { addFinalizer, keyOf, PersistentVolumeClaim, Pod, poll, VolumeAttachment } from '@stowage/reconcile';
import { bytesInUse } from './bytes-in-use.ts';
import { classesOf, describe } from './describe.ts';
import type { Run } from './run.ts';
import { presentSize, satisfies, targetOf } from './target.ts';

/** Shows the plan, asks, and waits for the claim's pods. Resolves to the move, unless none is to begin. */
export async function prepare(run: Run): Promise<Move | undefined> {
  const { api, flags, print } = run;
  const claim = await read(run);
  const spec = specOf(claim);
  if (satisfies(spec, [sizeOf(spec), presentSize(claim)], flags)) {
    print(
      `Claim ${keyOf(run.claim)} is in ${classesOf(spec)} already, on volume ${spec.volumeName ?? 'none'}.`,
    );
    return undefined;
  }

  const move = await plan(run, claim);
  const pods = await holders(run, claim);
  const used = await bytesInUse(api, claim, pods);
  if (flags.size && 'bytes' in used && isLarger(used.bytes, flags.size))
    throw refused(run, { text: `it holds ${sizeText(used.bytes)}, which does not fit into ${flags.size}` });
  describe(move, { claim, pods, used, provisioned: move.provisioned }).forEach(print);
  if (flags.dryRun) return undefined;
  if (!flags.yes) await run.confirm('Move it?');
  await awaitPods(run, claim);

  // Hours may have passed since the checks.
  const now = await read(run);
  if (now.metadata.uid !== claim.metadata.uid) throw new Error('The claim was replaced in the meantime');
  return plan(run, now);
}

async function read({ api, claim: ref }: Run): Promise<PersistentVolumeClaim> {
  const claim = await api.get(PersistentVolumeClaim, ref);
  if (!claim) throw new Error(`There is no claim ${ref.name} in namespace ${ref.namespace}`);
  return claim;
}

async function plan(run: Run, claim: PersistentVolumeClaim): Promise<PlannedMove> {
  const { api, flags } = run;
  const copier = copierFrom(flags, flags.copyNamespace ?? run.claim.namespace);
  const move = await planMove(api, { claim, ...targetOf(claim, flags), copier });
  if ('refusal' in move) throw refused(run, move.refusal);
  // A controller's rights come with its chart. A person's may end anywhere.
  await api.list(VolumeAttachment);
  await openMove(api.dryRun, move);
  await addFinalizer(api.dryRun, PersistentVolumeClaim, claim, MOVE_FINALIZER);
  await api.dryRun.delete(PersistentVolumeClaim, claim);
  return move;
}

function refused({ claim, flags }: Run, { text, remedy }: Refusal): Error {
  const hints = {
    copyNamespace: flags.copyNamespace ? '' : '. With --copy-namespace, the copy runs elsewhere',
    attributesClass: '. Name another with --to-attributes-class, or "" for none',
  };
  return new Error(`Claim ${keyOf(claim)} cannot be moved: ${text}${remedy ? hints[remedy] : ''}`);
}

async function holders(
  { api, claim: { namespace } }: Run,
  claim: PersistentVolumeClaim,
): Promise<ClaimUser[]> {
  return holdersOf(claim, (await api.list(Pod, { namespace })).map(asClaimUser));
}

async function awaitPods(run: Run, claim: PersistentVolumeClaim): Promise<void> {
  let told = '';
  await poll(run.signal, async () => {
    const names = namesOf(await holders(run, claim));
    if (!names) return true;
    if (names !== told) run.print(`Waiting until these are gone: ${names}.`);
    told = names;
    return undefined;
  });
}
