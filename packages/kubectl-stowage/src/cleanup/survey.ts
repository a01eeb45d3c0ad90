import {
  ClaimUsers,
  formerClaimOf,
  isHome,
  isLeftByMove,
  isToBeReclaimed,
  Judge,
  waitersIn,
  OtherWorkloads,
  retainedSince,
  Workloads,
  type WaitersFor,
} from '@stowage/claims';
import {
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  type Connection,
  type View,
} from '@stowage/reconcile';
import type { Row } from './rows.ts';
import { snapshotDoubts } from './snapshots.ts';

export interface Choice {
  /** A volume by its name, or those from a namespace, or else all. */
  name: string | undefined;
  namespace: string | undefined;
  olderThan: number;
  released: boolean;
  force: boolean;
}

/** Reads the cluster, and says what is to become of each chosen volume. */
export async function survey(connection: Connection, choice: Choice): Promise<Row[]> {
  const { name, namespace } = choice;
  const volumes = await connection.api.list(PersistentVolume);
  const chosen = volumes.filter(
    (volume) =>
      (isLeftByMove(volume) || isReleased(volume)) &&
      volume.metadata.name === (name ?? volume.metadata.name) &&
      (namespace === undefined || formerClaimOf(volume)?.namespace === namespace),
  );
  if (chosen.length === 0) return [];
  // A claim of any namespace may name a volume.
  const claims = await connection.api.list(PersistentVolumeClaim);
  const unmoved = chosen.filter((volume) => !isLeftByMove(volume) && isAskedFor(choice));
  const judge = new Judge(volumes, claims, await stillNamed(connection, unmoved, claims));
  const doubtOf = await snapshotDoubts(connection, chosen);
  return chosen.map((volume) => ({ volume, ...verdictOn(volume, judge, doubtOf(volume), choice) }));
}

/** A parked home is Released too, and has a command of its own. */
function isReleased(volume: PersistentVolume): boolean {
  return volume.status?.phase === 'Released' && !isToBeReclaimed(volume) && !isHome(volume);
}

/** Somebody chose `Retain` for such a volume, and nothing else has its data. */
function isAskedFor({ name, released }: Choice): boolean {
  return released || name !== undefined;
}

function verdictOn(
  volume: PersistentVolume,
  judge: Judge,
  snapshotDoubt: string | undefined,
  choice: Choice,
): Omit<Row, 'volume'> {
  const before = Date.now() - choice.olderThan * 1000;
  if (choice.olderThan > 0 && !(Date.parse(retainedSince(volume) ?? '') <= before))
    return { outcome: 'Recent' };
  if (!isLeftByMove(volume) && !isAskedFor(choice)) return { outcome: 'Kept' };
  const objection = judge.objectionTo(volume);
  if (objection && objection.kind !== 'doubt') return { outcome: 'Refused', reason: objection.text };
  // All are told, since --force overrules all.
  const doubts = [objection?.text, snapshotDoubt].filter(Boolean).join('; and ');
  if (!doubts || choice.force) return { outcome: 'Planned', overruled: doubts };
  return { outcome: 'Refused', reason: `${doubts}. To delete it anyway, name it, with --force` };
}

/** Who names a claim in vain, in the namespaces that the volumes came from. */
async function stillNamed(
  { snapshot }: Connection,
  volumes: readonly PersistentVolume[],
  claims: readonly PersistentVolumeClaim[],
): Promise<WaitersFor | undefined> {
  const namespaces = volumes.flatMap((volume) => formerClaimOf(volume)?.namespace ?? []);
  if (namespaces.length === 0) return undefined;
  const workloads = [...Object.values(Workloads), ...OtherWorkloads];
  const sources: View[] = [ClaimUsers, ...workloads];
  const { cache, forbidden } = await snapshot({ sources, namespaces });
  const unseen = sources.filter((source) => forbidden.includes(source)).map(({ of }) => of.plural);
  if (unseen.length > 0)
    throw new Error(`You may not list ${unseen.join(', ')}, which may still need a Released volume`);
  const existing = new Set(claims.map(({ metadata }) => keyOf(metadata)));
  return waitersIn(cache, workloads, (claim) => existing.has(keyOf(claim)));
}
