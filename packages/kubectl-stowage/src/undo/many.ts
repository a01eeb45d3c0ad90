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

/** A claim whose last move was an undo counts as done, so that running this again carries on. */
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

  const notes = chosen.flatMap(({ claim, last }) => {
    if (!last || last.journal.undoes || run.flags.abort) return [];
    return `Claim ${claim.metadata.name} goes back to volume ${last.volume.metadata.name}, and leaves behind what was written in the last ${String(ageOf(retainedSince(last.volume)))}.`;
  });
  if (templates?.names.length)
    notes.push(
      `StatefulSet ${keyOf(templates.set.metadata)} keeps its claim templates. Run migrate with the former class and size afterwards, which then changes only those.`,
    );
  const tasks = chosen.map(({ last, ...candidate }) => taskFor(candidate, last));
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

function taskFor({ claim: listed, unfinished }: Candidate, last: EndedMove | undefined): Task {
  return {
    claim: listed,
    unfinished,
    async plan(source, companions) {
      if (unfinished) return unfinished.journal.undoes ? undefined : refused('it is being moved');
      if (last?.journal.undoes) return undefined;
      const claim = await source.reader.get(PersistentVolumeClaim, listed.metadata);
      const former = endedMoveOn(
        await source.reader.get(PersistentVolume, { name: last?.volume.metadata.name ?? '' }),
      );
      return claim && former ? planUndo(source, { claim, former, companions }) : refused(NO_FORMER);
    },
  };
}
