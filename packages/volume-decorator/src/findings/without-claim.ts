// The findings that have no claim, and so no runtime object.
import { missingClaims, Workloads, type MissingClaim } from '@stowage/claims';
import { keyOf, quoted, type Cache } from '@stowage/reconcile';
import type { Finding } from '../api.ts';
import { short, some } from '../decisions/text.ts';
import { Claims } from '../facts/claim.ts';
import type { Unclaimed } from '../facts/unclaimed.ts';
import { Volumes, type Volume } from '../facts/volume.ts';
import { isBeingMoved } from '../moves.ts';
import { finding, kubectl } from './finding.ts';

/** How long a provisioner may take to delete a volume. */
const RECLAIM_MS = 15 * 60_000;

/** Each claim that a built-in workload or a pod names in vain. A move leaves a name free for a moment. */
export function claimsMissing(cache: Cache): (MissingClaim & { finding: Finding })[] {
  const missing = missingClaims(
    cache,
    Object.values(Workloads),
    (claim) => cache.get(Claims, claim) !== undefined || isBeingMoved(claim, cache),
  );
  const retained = missing.length > 0 ? retainedByClaim(cache) : undefined;
  return missing.map((claim) => ({
    ...claim,
    name: short(claim.name),
    finding: claimMissing(claim, retained?.get(keyOf(claim))),
  }));
}

/** The last to be released has the newest data. */
function retainedByClaim(cache: Cache): Map<string | undefined, Volume> {
  const since = ({ unclaimed }: Volume): number => Date.parse(unclaimed?.unclaimedSince ?? '') || 0;
  const volumes = cache.list(Volumes).filter(({ unclaimed }) => unclaimed?.reason === 'Retained');
  return new Map(
    volumes.sort((a, b) => since(a) - since(b)).map((volume) => [volume.unclaimed?.formerClaim, volume]),
  );
}

function claimMissing(claim: MissingClaim, retained: Volume | undefined): Finding {
  const names = some(
    'workload',
    claim.namedBy.map(({ kind, name }) => `${kind} ${name}`),
  );
  const cause = `The claim does not exist, so no pod of ${names} can start.`;
  const step = retained
    ? {
        text: 'A volume that it once had is still there.',
        command: kubectl('stowage restore', retained.metadata, '--as', keyOf(claim)),
      }
    : {
        text: 'Create it, or name one that exists.',
        command: ['kubectl', 'get', 'pvc', '-n', claim.namespace],
      };
  return finding(claim.hasPods ? 'critical' : 'warning', 'ClaimMissing', cause, step);
}

/** For a volume that should be gone, and is still paid for. */
export function notReclaimed(
  { metadata, driver }: Volume,
  unclaimed: Unclaimed,
  now: string,
): Finding | undefined {
  const { reason, detail = '', unclaimedSince } = unclaimed;
  const command = kubectl('describe pv', metadata);
  if (reason === 'ReclaimFailed') {
    const text =
      'Delete the PersistentVolume. If the report shows it as freeable, erase its disk by hand too.';
    return finding(
      'warning',
      'ReclaimFailed',
      `Kubernetes failed to reclaim the volume: ${quoted(detail)}.`,
      { text, command },
    );
  }
  const since = { Deleting: metadata.deletionTimestamp, Reclaiming: unclaimedSince }[reason as string];
  if (!since || Date.parse(now) - Date.parse(since) < RECLAIM_MS) return undefined;
  const party =
    reason === 'Deleting'
      ? `the finalizers ${quoted(detail)}`
      : `its provisioner${driver ? ` ${driver}` : ''}`;
  const text = 'Check that the driver runs, and that no node has the volume attached.';
  return finding(
    'warning',
    'ReclaimStalled',
    `The volume's deletion has waited for ${party} since ${since}.`,
    { text, command },
  );
}
