// A template follows its claims, and never leads them: while a claim's name is free, the set creates it from the
// template, and one that fitted neither volume would get an empty one.
import { isMarkedByMove, openMoves, templateFor } from '@stowage/claims';
import {
  ConfigMap,
  hasCode,
  isTerminating,
  keyOf,
  messageOf,
  PersistentVolumeClaim,
  someOf,
  StatefulSet,
  StorageClass,
} from '@stowage/reconcile';
import { needs, type Access } from '../access.ts';
import type { Run } from '../run.ts';
import { lastingClaimsIn } from '../selection/candidates.ts';
import { changedTemplates, changesText, type Changes } from './changes.ts';
import { recreate, whyNotRecreate } from './recreate.ts';
import { ControllerRevision, recreationOf, whyUnsettled } from './steps.ts';

const NEEDS = [
  ...needs(StatefulSet, 'create', 'patch', 'delete'),
  ...needs(ConfigMap, 'get', 'create', 'patch', 'delete'),
  ...needs(ControllerRevision, 'get'),
  ...needs(PersistentVolumeClaim, 'patch'),
];

/** A set, and the names of those of its templates that are to change. */
export interface Templates {
  set: StatefulSet;
  names: readonly string[];
}

interface Wish {
  changes: Changes;
  /** Whether a claim has them. */
  isChanged: (claim: PersistentVolumeClaim) => boolean;
}

/** What `-o json` prints of a set. */
interface SetResult {
  namespace: string | undefined;
  name: string;
  outcome: 'Planned' | 'Recreated' | 'Owned' | 'Refused' | 'Unfinished';
  reason?: string;
}

/** The part of a command's plan that concerns StatefulSets. */
export interface TemplatePlan {
  lines: readonly string[];
  isDue: boolean;
  results: readonly SetResult[];
  apply: () => Promise<void>;
  failures: () => string[];
}

export const NO_TEMPLATES: TemplatePlan = {
  lines: [],
  isDue: false,
  results: [],
  apply: () => Promise.resolve(),
  failures: () => [],
};

export async function planTemplates(
  run: Run,
  access: Access,
  all: readonly Templates[],
  wish: Wish,
): Promise<TemplatePlan> {
  const due = all.filter(({ set, names }) => changedTemplates(set, names, wish.changes));
  const entries = await Promise.all(
    due.map(async (templates) => {
      const { namespace, name } = templates.set.metadata;
      const result: SetResult = {
        namespace,
        name,
        ...(await verdictOn(run, access, templates, wish, due.length === 1)),
      };
      return { templates, result };
    }),
  );
  const results = entries.map(({ result }) => result);
  return {
    results,
    lines: entries.map(({ templates, result }) => lineFor(templates, result, wish)),
    isDue: results.some(({ outcome }) => outcome === 'Planned'),
    async apply() {
      for (const { templates, result } of entries.filter((entry) => entry.result.outcome === 'Planned')) {
        Object.assign(result, await change(run, templates, wish));
        run.print(lineFor(templates, result, wish));
      }
    },
    failures: () =>
      results
        .filter(({ outcome }) => outcome === 'Refused' || outcome === 'Unfinished')
        .map((result) => `StatefulSet ${keyOf(result)} does not have the new templates`),
  };
}

type Verdict = Pick<SetResult, 'outcome' | 'reason'>;

/** Of many sets, each has its dry run only when its turn comes. */
async function verdictOn(
  { api }: Run,
  access: Access,
  { set, names }: Templates,
  wish: Wish,
  tries: boolean,
): Promise<Verdict> {
  const [owner] = set.metadata.ownerReferences ?? [];
  if (owner) return { outcome: 'Owned', reason: `${owner.kind} ${owner.name}` };
  const recreation = recreationOf(set, changedTemplates(set, names, wish.changes) ?? []);
  const reason =
    setProblem(set) ??
    (await access.lacking(NEEDS, set.metadata.namespace ?? '')) ??
    (tries ? await whyNotRecreate(api, set, recreation) : undefined);
  return { outcome: reason ? 'Refused' : 'Planned', reason };
}

function setProblem(set: StatefulSet): string | undefined {
  if (isTerminating(set)) return 'it is being deleted';
  const [finalizer] = set.metadata.finalizers ?? [];
  return finalizer ? `it has the finalizer ${finalizer}` : whyUnsettled(set);
}

async function change(run: Run, { set: listed, names }: Templates, wish: Wish): Promise<Verdict> {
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

function lineFor({ names }: Templates, { outcome, reason, ...ref }: SetResult, { changes }: Wish): string {
  const set = `StatefulSet ${keyOf(ref)}`;
  const wanted = `${changesText(changes)} in its claim ${names.length > 1 ? 'templates' : 'template'} ${names.join(', ')}`;
  switch (outcome) {
    case 'Planned':
      return `${set} gets ${wanted}, once the claims do. For that it is created again, around its running pods.`;
    case 'Recreated':
      return `${set} now has ${wanted}. Put the same in its manifest.`;
    case 'Owned':
      return `${set} belongs to ${String(reason)}, and is left as it is. Change that one's spec, to get ${wanted}.`;
    case 'Refused':
    case 'Unfinished':
      return `${set} does not get ${wanted}: ${String(reason)}.`;
  }
}
