import {
  advance,
  progressOfMove,
  refTo,
  RETAINED_BY,
  type Journal,
  type Move,
  type Step,
} from '@stowage/claims';
import { keyOf, PersistentVolume, PersistentVolumeClaim, poll, TerminalError } from '@stowage/reconcile';
import type { Run } from './run.ts';

const ABORTED = { reason: 'it was aborted', failed: true };
// In a row. A connection can break, and a quota takes a moment to notice that the old claim has gone.
const MAX_ERRORS = 15;

/** Drives the move to its end, and tells of its progress. Resolves to the journal as it last stood. */
export function follow({ api, flags, print, signal }: Run, move: Move): Promise<Journal> {
  let errors = 0;
  let told: string | undefined;
  const wantsRollback = (): Promise<typeof ABORTED | undefined> =>
    Promise.resolve(flags.abort ? ABORTED : undefined);

  return poll(signal, async (progressed) => {
    const onStep = (step: Step, current: Journal): void => {
      progressed();
      const line = lineFor(step, current);
      if (line) print(line);
    };
    try {
      const { journal, ended } = await advance(api, move, { wantsRollback, onStep });
      if (ended) return journal;
      errors = 0;
      if (journal.note && journal.note.text !== told) print(`${progressOfMove(journal)}.`);
      told = journal.note?.text;
    } catch (error) {
      if (error instanceof TerminalError || ++errors > MAX_ERRORS) throw error;
    }
    return undefined;
  });
}

function lineFor(step: Step, journal: Journal): string | undefined {
  if (step.name === 'rollBack') return `Going back, since ${step.reason}.`;
  const lines: Partial<Record<Step['name'], string>> = {
    deleteOriginal: 'Locked the claim. It shows as Terminating, then as Lost, and its data is safe.',
    startCopy: `Copying and verifying, in Job ${keyOf(refTo('job', journal))}.`,
    commit: 'The copy is verified, and the move is committed.',
    discardCopy: 'Removing the partial copy.',
    createClaim: 'Binding the claim.',
  };
  return lines[step.name];
}

/** Rejects unless the move ended as asked. It goes by the claim, since another party may have taken the last steps. */
export async function conclude(
  { api, claim, flags, print }: Run,
  old: string,
  journal: Journal,
): Promise<void> {
  const [now, oldVolume, newVolume] = await Promise.all([
    api.get(PersistentVolumeClaim, claim),
    api.get(PersistentVolume, { name: old }),
    api.get(PersistentVolume, { name: journal.target.volume?.name ?? '' }),
  ]);
  const volume = now?.spec?.volumeName;
  const name = `Claim ${keyOf(claim)}`;
  const kept = oldVolume
    ? `Its old volume ${old} is retained`
    : `Someone has deleted its old volume ${old}, whose storage is left as it was`;
  if (newVolume?.metadata.labels?.[RETAINED_BY] && newVolume.spec?.persistentVolumeReclaimPolicy === 'Retain')
    print(
      `The new volume ${newVolume.metadata.name} is retained, since deleting it could erase files that this move did not write.`,
    );
  if (volume === undefined) throw new Error(`${name} is gone. ${kept}`);
  if (volume === old) {
    const why = journal.phase === 'Returning' ? `, since ${journal.reason}` : '';
    if (!flags.abort) throw new Error(`${name} is back on its old volume ${old}${why}`);
    print(`${name} is back on its old volume ${old}.`);
    return;
  }
  const moved = `${name} is now on volume ${volume}. ${kept}`;
  if (flags.abort) throw new Error(`The move was committed before it could be aborted. ${moved}`);
  print(`${moved}.`);
}
