import {
  classNameOf,
  growClaim,
  isLarger,
  isRefusal,
  listedSource,
  presentSize,
  sizeOf,
} from '@stowage/claims';
import {
  defineCommand,
  PersistentVolumeClaim,
  poll,
  StatefulSet,
  StorageClass,
  table,
  unlessConflict,
  type Api,
  type Flags,
} from '@stowage/reconcile';
import { Access } from '../access.ts';
import {
  commonFlags,
  namespaceFlag,
  sizeFlag,
  templateFlag,
  timeoutFlag,
  type CommonFlags,
} from '../flags.ts';
import { runWith, type Conclusion, type Run } from '../run.ts';
import { lastingClaimsIn } from '../selection/candidates.ts';
import { SUBJECT, subjectOf, type Subject } from '../selection/subject.ts';
import { selectionOf } from '../selection/workload.ts';
import { planTemplates, type Templates } from '../templates/plan.ts';
import { finishRecreations } from '../templates/recreate.ts';
import { counted } from '../wording.ts';
import { hasVolumeGrown, verdictOn, type Result } from './decisions.ts';
import { awaitGrowth, type Row } from './wait.ts';

interface GrowFlags extends CommonFlags {
  namespace: string | undefined;
  size: string | undefined;
  template: string | undefined;
  timeout: number;
}

type Aim = Subject & { namespace: string; template: string | undefined; size: string };

const flags: Flags<GrowFlags> = {
  namespace: namespaceFlag,
  size: { ...sizeFlag('the least size that each claim is to have'), required: true },
  template: templateFlag,
  timeout: timeoutFlag('how long to wait for the file systems to follow'),
  ...commonFlags,
};

export const grow = defineCommand({
  description: "grow a claim or a workload's claims in place, and a StatefulSet's claim templates with them",
  args: { claim: SUBJECT.description },
  completes: { claim: SUBJECT.completes },
  examples: {
    "Grow each replica's volume, and those of later replicas": 'sts/db -n shop --size 200Gi',
    'Grow one claim': 'data -n shop --size 200Gi',
  },
  flags,
  run({ claim, ...values }, context) {
    const { template, size = '' } = values;
    const subject = subjectOf(claim, template);
    return runWith(context, values, (run, { namespace }) =>
      growAll(run, { ...subject, template, size, namespace: values.namespace ?? namespace }),
    );
  },
});

async function growAll(run: Run<GrowFlags>, aim: Aim): Promise<Conclusion> {
  const { api, print } = run;
  const { namespace, name, size } = aim;
  if (aim.kind === StatefulSet) await finishRecreations(run, { namespace, name });
  const source = listedSource(api, { clusterWide: false });
  const { includes, templates: chosen } = await selectionOf(source, aim);
  const rows: Row[] = [];
  for (const claim of (await lastingClaimsIn(source.reader, namespace)).filter(includes)) {
    const verdict = verdictOn(
      claim,
      size,
      await source.reader.get(StorageClass, { name: classNameOf(claim) }),
    );
    rows.push({
      claim,
      result: verdict.outcome === 'Planned' ? await ask(run, api.dryRun, claim, size) : verdict,
    });
  }
  const wish = {
    changes: { size },
    isChanged: (claim: PersistentVolumeClaim) => hasVolumeGrown(claim, size),
  };
  const canFollow = chosen && !rows.some(({ result }) => result.outcome === 'Refused');
  const templates = await planTemplates(
    run,
    new Access(run.allows),
    canFollow ? [smallerThan(size, chosen)] : [],
    wish,
  );
  [...planLines(rows, aim), ...templates.lines].forEach(print);

  const due = rows.filter(({ result }) => result.outcome === 'Planned');
  if (!run.flags.dryRun && (due.length > 0 || templates.isDue)) {
    await run.confirm('A volume cannot shrink again. Go ahead?');
    for (const row of due) row.result = await ask(run, api, row.claim, size);
    await awaitGrowth(
      run,
      due.filter(({ result }) => result.outcome === 'Planned'),
      size,
    );
    await templates.apply();
  }

  const failed = rows.filter(({ result }) => result.outcome === 'Refused' || result.outcome === 'Failed');
  const reasons =
    failed.length > 0
      ? [
          `${failed.length} of ${counted(rows.length, 'claim')} cannot have ${size}: ${String(failed[0]?.result.reason)}`,
        ]
      : [];
  const claims = rows.map(({ claim, result }) => ({
    namespace,
    claim: claim.metadata.name,
    size: presentSize(claim),
    ...result,
  }));
  return {
    json: { claims, statefulSets: templates.results },
    failure: [...reasons, ...templates.failures()].join('. '),
  };
}

/** Raises the claim's request, over whatever else changes it meanwhile. */
function ask({ signal }: Run, api: Api, { metadata }: PersistentVolumeClaim, size: string): Promise<Result> {
  return poll<Result>(signal, async () => {
    const claim = await api.get(PersistentVolumeClaim, metadata);
    if (claim?.metadata.uid !== metadata.uid) return { outcome: 'Refused', reason: 'someone has deleted it' };
    try {
      return (await growClaim(api, claim, size).catch(unlessConflict)) && { outcome: 'Planned' };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { outcome: 'Refused', reason: error.message };
    }
  });
}

function smallerThan(size: string, { set, names }: Templates): Templates {
  const smaller = (set.spec?.volumeClaimTemplates ?? []).filter(({ spec }) => isLarger(size, sizeOf(spec)));
  return { set, names: names.filter((name) => smaller.some(({ metadata }) => metadata?.name === name)) };
}

function planLines(rows: readonly Row[], aim: Aim): string[] {
  const verdictOf = ({ outcome, reason }: Result): string =>
    reason ? `Refused: ${reason}` : outcome === 'Planned' ? `Grow to ${aim.size}` : 'Large enough';
  const cells = rows.map(({ claim, result }) => [
    claim.metadata.name,
    claim.status?.capacity?.['storage'] ?? '-',
    verdictOf(result),
  ]);
  return rows.length > 0
    ? [...table([['CLAIM', 'SIZE', 'VERDICT'], ...cells]), ...moveLines(rows, aim)]
    : ['There is no such claim.'];
}

/** A move of the whole workload would shrink a claim that is larger. */
function moveLines(rows: readonly Row[], { text, namespace, template, size }: Aim): string[] {
  const fixed = rows.filter(({ result }) => result.needsMove).map(({ claim }) => claim.metadata.name);
  if (fixed.length === 0) return [];
  const isWhole = !rows.some(({ claim }) => isLarger(presentSize(claim), size));
  const subjects = isWhole ? [template ? `${text} --template ${template}` : text] : fixed;
  return [
    'A move can grow what its class cannot. Add --to-class if that is gone, or to get one that can grow:',
    ...subjects.map(
      (subject) => `  kubectl stowage migrate ${subject} -n ${namespace} --size ${size} --evict`,
    ),
  ];
}
