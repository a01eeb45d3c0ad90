import { ConfigMap, keyOf, PersistentVolumeClaim, StatefulSet } from '@stowage/reconcile';
import { needs, type Access } from '../access.ts';
import type { Run } from '../run.ts';
import { changedTemplates, changesText } from './changes.ts';
import { followClaims, setProblem, type Templates, type Verdict, type Wish } from './follow-claims.ts';
import { whyNotRecreate } from './recreate.ts';
import { ControllerRevision, recreationOf } from './steps.ts';

const NEEDS = [
  ...needs(StatefulSet, 'create', 'patch', 'delete'),
  ...needs(ConfigMap, 'get', 'create', 'patch', 'delete'),
  ...needs(ControllerRevision, 'get'),
  ...needs(PersistentVolumeClaim, 'patch'),
];

/** What `-o json` prints of a set. */
interface SetResult extends Verdict {
  namespace: string | undefined;
  name: string;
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
        Object.assign(result, await followClaims(run, templates, wish));
        run.print(lineFor(templates, result, wish));
      }
    },
    failures: () =>
      results
        .filter(({ outcome }) => outcome === 'Refused' || outcome === 'Unfinished')
        .map((result) => `StatefulSet ${keyOf(result)} does not have the new templates`),
  };
}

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
