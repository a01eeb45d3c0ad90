// A template follows its claims, and never leads them: while a claim's name is free, the set creates it from the
// template, and one that fitted neither volume would get an empty one.
import { isMarkedByMove, openMoves, templateFor } from '@stowage/claims';
import {
  hasCode,
  isTerminating,
  messageOf,
  someOf,
  StatefulSet,
  StorageClass,
  type PersistentVolumeClaim,
} from '@stowage/reconcile';
import type { Run } from '../run.ts';
import { lastingClaimsIn } from '../selection/candidates.ts';
import { changedTemplates, type Changes } from './changes.ts';
import { recreate, whyNotRecreate } from './recreate.ts';
import { recreationOf, whyUnsettled } from './steps.ts';

/** A set, and the names of those of its templates that are to change. */
export interface Templates {
  set: StatefulSet;
  names: readonly string[];
}

export interface Wish {
  changes: Changes;
  /** Whether a claim has them. */
  isChanged: (claim: PersistentVolumeClaim) => boolean;
}

export interface Verdict {
  outcome: 'Planned' | 'Recreated' | 'Owned' | 'Refused' | 'Unfinished';
  reason?: string;
}

export function setProblem(set: StatefulSet): string | undefined {
  if (isTerminating(set)) return 'it is being deleted';
  const [finalizer] = set.metadata.finalizers ?? [];
  return finalizer ? `it has the finalizer ${finalizer}` : whyUnsettled(set);
}

export async function followClaims(
  run: Run,
  { set: listed, names }: Templates,
  wish: Wish,
): Promise<Verdict> {
  const { api, signal } = run;
  try {
    const set = await api.get(StatefulSet, listed.metadata);
    if (!set || set.metadata.ownerReferences)
      return { outcome: 'Refused', reason: 'it is gone, or has got an owner' };
    const templates = changedTemplates(set, names, wish.changes);
    if (!templates) return { outcome: 'Recreated' };
    const recreation = recreationOf(set, templates);
    const reason =
      setProblem(set) ??
      (await whyClaimsLag(run, { set, names }, wish)) ??
      (await whyNotRecreate(api, set, recreation));
    if (reason) return { outcome: 'Refused', reason };
    await recreate(run, recreation);
    const now = await api.get(StatefulSet, listed.metadata);
    return now && !changedTemplates(now, names, wish.changes)
      ? { outcome: 'Recreated' }
      : { outcome: 'Refused', reason: 'another party has deleted it, or created it first' };
  } catch (error) {
    if (signal.aborted) throw error;
    return { outcome: 'Unfinished', reason: messageOf(error) };
  }
}

/** A move creates its claim again with the owner that it last saw, so none may be open while the set gets a new UID. */
async function whyClaimsLag(
  { api }: Run,
  { set, names }: Templates,
  { changes, isChanged }: Wish,
): Promise<string | undefined> {
  const { namespace } = set.metadata;
  const claims = await lastingClaimsIn(api, namespace);
  const moves = await openMoves(api).catch((error: unknown) => {
    if (hasCode(error, 403)) return [];
    throw error;
  });
  const moving = [
    ...moves.flatMap(({ journal }) =>
      journal && journal.claim.namespace === namespace ? journal.claim.name : [],
    ),
    ...claims.filter(isMarkedByMove).map(({ metadata }) => metadata.name),
  ].find((name) => templateFor(set, name));
  if (moving) return `claim ${moving} is being moved`;
  const own = claims.filter((claim) =>
    names.includes(templateFor(set, claim.metadata.name)?.metadata?.name ?? ''),
  );
  if (own.length === 0 && changes.toClass && !(await api.get(StorageClass, { name: changes.toClass })))
    return `there is no StorageClass ${changes.toClass}`;
  const lagging = own.filter((claim) => !isChanged(claim)).map(({ metadata }) => `claim ${metadata.name}`);
  return lagging.length > 0 ? `${someOf(lagging)} must have that first` : undefined;
}
