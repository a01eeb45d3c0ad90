import type { MountError, Status } from '../../api.ts';
import { invalidSpec, statusOf, type Result } from '../../status.ts';
import type { Goal } from '../spec/goal.ts';
import { isWanted } from '../spec/wanted.ts';

/** @param failures What went wrong in the pass, by path. */
export function verdictOn(
  { state, entries, leaving, problem }: Goal,
  failures: ReadonlyMap<string, MountError>,
): Status {
  const paths = entries.filter(isWanted).map(({ path }) => path);
  const strays = [...failures].filter(([path]) => !paths.includes(path)).map(([, error]) => error);
  const invalid = (why: string | undefined): MountError | undefined =>
    why === undefined || leaving ? undefined : invalidSpec(why);
  // The devices are withdrawn once all entries are unmounted, so a mount that none names holds them all back.
  const [leftover] = state === 'unmounted' ? strays : [];

  const results = entries.map((entry): Result => {
    const own = isWanted(entry) ? failures.get(entry.path) : invalid(entry.problem);
    return invalid(problem) ?? own ?? leftover ?? 'reached';
  });
  return statusOf(state, results, [invalid(problem) ?? [], strays].flat());
}

/** The status to write before any command runs, if the stored one claims more than the kernel has. */
export function retraction(
  stored: Status | undefined,
  { state }: Goal,
  settled: readonly boolean[],
): Status | undefined {
  const claims = stored?.mounts ?? [];
  const mounts = settled.map((isSettled, i) => ({
    state,
    ready: isSettled && claims[i]?.state === state && claims[i].ready,
  }));
  const overclaims =
    claims.some(({ ready }, i) => ready && !mounts[i]?.ready) ||
    (stored?.allReady && mounts.some(({ ready }) => !ready));
  return overclaims ? { mounts, allReady: false, error: stored?.error } : undefined;
}
