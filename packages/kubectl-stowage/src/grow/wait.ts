import { asClaimUser, holdersOf } from '@stowage/claims';
import { durationText, PersistentVolumeClaim, Pod, poll } from '@stowage/reconcile';
import type { CommonFlags } from '../flags.ts';
import type { Run } from '../run.ts';
import { counted } from '../wording.ts';
import { endOf, type Result, type Row } from './decisions.ts';

/** Gives each row its result, once its file system has followed or the time is up. */
export async function awaitGrowth(
  run: Run<CommonFlags & { timeout: number }>,
  rows: readonly Row[],
  size: string,
): Promise<void> {
  const { api, flags, signal } = run;
  if (rows.length === 0) return;
  const deadline = performance.now() + flags.timeout * 1000;
  const waiting = new Set(rows);
  const scope = { namespace: rows[0]?.claim.metadata.namespace };
  await poll(signal, async () => {
    const [claims, pods] = await Promise.all([api.list(PersistentVolumeClaim, scope), api.list(Pod, scope)]);
    const running = pods.map(asClaimUser).filter(({ finished }) => !finished);
    for (const row of waiting) {
      const claim = claims.find(({ metadata }) => metadata.uid === row.claim.metadata.uid);
      const end = endOf(claim, size, { isMounted: holdersOf(row.claim, running).length > 0 });
      const result = end ?? (performance.now() > deadline ? overdue(claim, flags.timeout) : undefined);
      if (!result) continue;
      row.result = result;
      waiting.delete(row);
      run.print(lineFor(row, size));
    }
    if (waiting.size === 0) return true;
    run.show(`Waiting for ${counted(waiting.size, 'claim')} to grow`);
    return undefined;
  });
}

function overdue(claim: PersistentVolumeClaim | undefined, seconds: number): Result {
  const last = claim?.status?.conditions?.findLast(({ type }) => type.includes('Resiz'));
  const state = last
    ? `Its state is ${last.type}${last.message ? `: ${last.message}` : ''}`
    : 'No resizer has taken it up';
  return {
    outcome: 'Failed',
    reason: `it has not grown within ${durationText(seconds)}, and its request stands. ${state.replace(/\.$/, '')}`,
  };
}

function lineFor({ claim, result }: Row, size: string): string {
  const name = `Claim ${claim.metadata.name}`;
  if (result.outcome === 'Grown') return `${name} has grown to ${size}.`;
  if (result.outcome === 'AwaitsMount')
    return `${name} has a volume of ${size}. Its file system follows when a pod mounts it.`;
  return `${name} has not grown, since ${String(result.reason)}.`;
}
