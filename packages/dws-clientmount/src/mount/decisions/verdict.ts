import type { MountError, Status } from '../../api.ts';
import { invalidSpec, presentable, statusOf, type Result } from '../../status.ts';
import type { Goal } from '../spec/goal.ts';
import { isWanted } from '../spec/wanted.ts';

/** @param failures What went wrong in the reconcile, by path. */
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
  goal: Goal,
  settled: readonly boolean[],
): Status | undefined {
  const claims = stored?.mounts ?? [];
  const mounts = mountsSoFar(stored, goal, settled);
  const overclaims =
    claims.some(({ ready }, i) => ready && !mounts[i]?.ready) ||
    (stored?.allReady && mounts.some(({ ready }) => !ready));
  return overclaims ? { mounts, allReady: false, error: stored?.error } : undefined;
}

/** The status of a reconcile that waits for another object's command. Waiting is Minor, but hides nothing worse. */
export function whileWaiting(
  stored: Status | undefined,
  goal: Goal,
  settled: readonly boolean[],
  message: string,
): Status {
  const severity = stored?.error?.severity ?? 'Minor';
  const error: MountError | undefined =
    severity === 'Fatal' ? stored?.error : { type: 'Internal', severity, debugMessage: presentable(message) };
  return { mounts: mountsSoFar(stored, goal, settled), allReady: false, error };
}

/** An entry stays ready only if both the stored status and the kernel say so. */
function mountsSoFar(
  stored: Status | undefined,
  { state }: Goal,
  settled: readonly boolean[],
): Status['mounts'] {
  const claims = stored?.mounts ?? [];
  return settled.map((isSettled, i) => ({
    state,
    ready: isSettled && claims[i]?.state === state && claims[i].ready,
  }));
}
