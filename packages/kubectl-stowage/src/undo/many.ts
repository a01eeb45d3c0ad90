import { endedMoveOn, listedSource, planUndo, retainedSince, type EndedMove } from '@stowage/claims';
import { keyOf, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { Access } from '../access.ts';
import { moveAll } from '../batch/move-all.ts';
import { refused, type MoveRun, type Task } from '../moves/run.ts';
import type { Conclusion } from '../run.ts';
import { candidatesIn, type Candidate } from '../selection/candidates.ts';
import type { Subject } from '../selection/subject.ts';
import { selectionOf } from '../selection/workload.ts';
import { ageOf } from '../wording.ts';
import { endedMoves, lastMoveOf, NO_FORMER } from './former.ts';

/** A claim that has been undone more often than another counts as done, so that running this again carries on. */
export async function undoMany(
  run: MoveRun,
  workload: Subject & { namespace: string; template: string | undefined },
): Promise<Conclusion> {
  const { namespace } = workload;
  const source = listedSource(run.api, { clusterWide: false });
  const { includes, templates } = await selectionOf(source, workload);
  const moves = await endedMoves(source.reader);
  const chosen = (await candidatesIn(source.reader, namespace))
    .filter(({ claim, unfinished }) => includes(claim) && (unfinished ?? !run.flags.abort))
    .map((candidate) => ({ ...candidate, last: lastMoveOf(candidate.claim, moves) }));

  const counts = chosen.flatMap(({ unfinished, last }) =>
    unfinished ? (unfinished.journal.undoes ?? 1) - 1 : last ? (last.journal.undoes ?? 0) : [],
  );
  const isDone = (last: EndedMove | undefined): boolean => (last?.journal.undoes ?? 0) > Math.min(...counts);

  const notes = chosen.flatMap(({ claim, last }) => {
    if (!last || isDone(last) || run.flags.abort) return [];
    return `Claim ${claim.metadata.name} goes back to volume ${last.volume.metadata.name}, and leaves behind what was written in the last ${String(ageOf(retainedSince(last.volume)))}.`;
  });
  if (templates?.names.length)
    notes.push(
      `StatefulSet ${keyOf(templates.set.metadata)} keeps its claim templates. Run migrate with the former class and size afterwards, which then changes only those.`,
    );
  const tasks = chosen.map(({ last, ...candidate }) => taskFor(candidate, last, isDone(last)));
  return moveAll({
    run,
    source,
    tasks,
    notes,
    access: new Access(run.allows),
    noun: 'claim',
    waitsForPods: true,
  });
}

function taskFor(
  { claim: listed, unfinished }: Candidate,
  last: EndedMove | undefined,
  isDone: boolean,
): Task {
  return {
    claim: listed,
    unfinished,
    async plan(source, companions) {
      if (unfinished) return unfinished.journal.undoes ? undefined : refused('it is being moved');
      if (isDone) return undefined;
      const claim = await source.reader.get(PersistentVolumeClaim, listed.metadata);
      const former = endedMoveOn(
        await source.reader.get(PersistentVolume, { name: last?.volume.metadata.name ?? '' }),
      );
      return claim && former ? planUndo(source, { claim, former, companions }) : refused(NO_FORMER);
    },
  };
}
