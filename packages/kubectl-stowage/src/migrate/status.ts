import { isLive, openMoves, progressOfCopy, progressOfMove } from '@stowage/claims';
import { keyOf, printableJson, table, type Api } from '@stowage/reconcile';
import { aimOf } from './describe.ts';
import { expectedDowntimeOf, progressText, timeText } from '../moves/progress-text.ts';

/** Without a namespace or a name, any will do. */
interface Query {
  namespace: string | undefined;
  name: string | undefined;
  json: boolean;
}

/** The open moves, as lines. */
export async function statusLines(api: Api, { namespace, name, json }: Query): Promise<string[]> {
  const all = await openMoves(api);
  const unreadable = all.flatMap(({ volume, journal }) => (journal ? [] : volume.metadata.name));
  const journals = all
    .flatMap(({ journal }) => journal ?? [])
    .filter(
      ({ claim }) =>
        claim.namespace === (namespace ?? claim.namespace) && claim.name === (name ?? claim.name),
    )
    .sort((a, b) => keyOf(a.claim).localeCompare(keyOf(b.claim), 'en'));
  const moves = await Promise.all(
    journals.map(async (journal) => {
      const progress = await progressOfCopy(api, journal);
      return {
        namespace: journal.claim.namespace,
        claim: journal.claim.name,
        phase: journal.phase,
        live: isLive(journal),
        oldVolume: journal.claim.spec.volumeName,
        to: aimOf(journal),
        blocked: journal.note?.blocked ?? false,
        message: progressOfMove(journal),
        note: journal.note?.text,
        expectedDowntimeSeconds: progress && expectedDowntimeOf(progress),
        progress,
      };
    }),
  );
  if (json) return [printableJson({ moves, unreadable })];
  const notes = unreadable.map(
    (volume) => `The journal on volume ${volume} is damaged, or from a later release.`,
  );
  if (moves.length + notes.length === 0)
    return [`No move is unfinished${namespace ? ` in namespace ${namespace}` : ''}.`];

  const rows = moves.map(({ expectedDowntimeSeconds: downtime, progress, note, ...move }) => [
    ...[move.namespace, move.claim, move.to, move.phase],
    downtime === undefined ? '-' : timeText(downtime),
    note ?? (progress ? progressText(progress) : '-'),
  ]);
  return [...table([['NAMESPACE', 'CLAIM', 'TO', 'PHASE', 'DOWNTIME', 'STATE'], ...rows]), ...notes];
}
