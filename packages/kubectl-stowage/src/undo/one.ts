import {
  asClaimUser,
  earlierMovesOf,
  liveSource,
  namesOf,
  planUndo,
  presentSize,
  retainedSince,
  sizeOf,
  type EndedMove,
  type PlannedMove,
} from '@stowage/claims';
import { claimantOf, keyOf, UsageError, type PersistentVolumeClaim } from '@stowage/reconcile';
import { aimOf } from '../migrate/describe.ts';
import type { ClaimRun } from '../moves/run.ts';
import { cannotMove, claimIn, moveSingle, vetted } from '../moves/single.ts';
import type { Conclusion } from '../run.ts';
import { ageOf, classesOf } from '../wording.ts';
import { endedMoves, lastMoveOf, NO_FORMER } from './former.ts';

export function undoOne(run: ClaimRun, toVolume: string | undefined): Promise<Conclusion> {
  return moveSingle(run, {
    resume({ journal }) {
      if (!journal.undoes || (toVolume ?? journal.target.volume?.name) !== journal.target.volume?.name)
        throw new UsageError(
          `The claim is being moved to ${aimOf(journal)}. Finish that with migrate, or --abort it there`,
        );
      return aimOf(journal);
    },
    prepare: () => prepare(run, toVolume),
  });
}

async function prepare(run: ClaimRun, toVolume: string | undefined): Promise<PlannedMove | undefined> {
  const { api, flags, print } = run;
  const claim = await claimIn(run);
  if (toVolume !== undefined && toVolume === claim.spec?.volumeName) {
    print(`Claim ${keyOf(run.claim)} is on volume ${toVolume} already.`);
    return undefined;
  }
  const earlier = earlierMovesOf(claim, await endedMoves(api));
  const former = toVolume
    ? earlier.find(({ volume }) => volume.metadata.name === toVolume)
    : lastMoveOf(claim, earlier);
  if (!former) {
    const names = earlier.map(({ volume }) => volume.metadata.name).join(', ');
    const why = toVolume ? `no move has taken it from volume ${toVolume}` : NO_FORMER;
    throw cannotMove(run, names ? `${why}. With --to-volume, it can go back to ${names}` : why);
  }

  const move = await vetted(run, await planUndo(liveSource(api), { claim, former }));
  describe(claim, move, former, flags.evict).forEach(print);
  if (!flags.dryRun) await run.confirm('Go back?');
  return move;
}

function describe(
  claim: PersistentVolumeClaim,
  { volume, journal, users }: PlannedMove,
  former: EndedMove,
  evicts: boolean,
): string[] {
  const since = retainedSince(former.volume);
  const when = since ? `${since.replace(/\.\d+/, '')}, ${String(ageOf(since))} ago` : 'the move';
  const pods = namesOf(users.map(asClaimUser));
  const claimant = claimantOf(claim);
  return [
    `Plan for claim ${keyOf(claim.metadata)}:`,
    `  From:    volume ${volume.metadata.name}, ${presentSize(claim)} of ${classesOf(journal.claim.spec)}. It is retained afterwards.`,
    `  To:      volume ${former.volume.metadata.name}, ${sizeOf(journal.target.spec)} of ${classesOf(journal.target.spec)}.`,
    `  Behind:  all that was written since ${when}. Nothing is copied.`,
    ...(pods ? [`  Pods:    ${evicts ? 'it evicts' : 'it waits until you have stopped'} ${pods}.`] : []),
    ...(claimant ? [`  Note:    the claim belongs to ${claimant}, whose spec is not changed.`] : []),
  ];
}
