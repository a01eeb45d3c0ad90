import { asClaimUser, liveSource, planMove, specOf, type PlannedMove } from '@stowage/claims';
import { keyOf, UsageError } from '@stowage/reconcile';
import type { ClaimRun } from '../moves/run.ts';
import { claimIn, moveSingle, vetted } from '../moves/single.ts';
import type { Conclusion } from '../run.ts';
import { classesOf, placeOf } from '../wording.ts';
import { bytesInUse } from '../moves/bytes-in-use.ts';
import { aimOf, describe } from './describe.ts';
import { asksForChange, MISSING_TARGET, type MigrateFlags } from './flags.ts';
import { destinationOf, isAsAsked, requestFor, whyNotResume } from './target.ts';

type Run = ClaimRun & { flags: MigrateFlags };

export function migrateOne(run: Run): Promise<Conclusion> {
  return moveSingle(run, {
    resume({ journal }) {
      const why = whyNotResume(journal, run.flags);
      if (why) throw new UsageError(why);
      return aimOf(journal);
    },
    async prepare(hadLeftovers) {
      if (asksForChange(run.flags)) return prepare(run);
      if (hadLeftovers) return undefined;
      throw new UsageError(MISSING_TARGET);
    },
  });
}

async function prepare(run: Run): Promise<PlannedMove | undefined> {
  const { api, flags, print } = run;
  const claim = await claimIn(run);
  if (await isAsAsked(api, claim, flags)) {
    const [spec, place] = [specOf(claim), placeOf(destinationOf(flags))];
    const usable = place && `, which can be used${place}`;
    print(
      `Claim ${keyOf(run.claim)} is in ${classesOf(spec)} already, on volume ${spec.volumeName ?? 'none'}${usable}.`,
    );
    return undefined;
  }

  const move = await vetted(run, await planMove(liveSource(api), requestFor(claim, flags)));
  const used = await bytesInUse(api, claim, move.users.map(asClaimUser));
  describe(move, { claim, used, evicts: flags.evict }).forEach(print);
  if (!flags.dryRun) await run.confirm('Move it?');
  return move;
}
