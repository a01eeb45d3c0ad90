import { type Templates } from '../templates/follow-claims.ts';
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
  PersistentVolumeClaim,
  poll,
  StatefulSet,
  StorageClass,
  unlessConflict,
  type Api,
} from '@stowage/reconcile';
import { Access } from '../access.ts';
import type { CommonFlags } from '../flags.ts';
import type { Conclusion, Run } from '../run.ts';
import { lastingClaimsIn } from '../selection/candidates.ts';
import { selectionOf } from '../selection/workload.ts';
import { planTemplates } from '../templates/plan.ts';
import { finishRecreations } from '../templates/recreate.ts';
import { counted } from '../wording.ts';
import { hasVolumeGrown, verdictOn, type Aim, type Result, type Row } from './decisions.ts';
import { planLines } from './text.ts';
import { awaitGrowth } from './wait.ts';

export async function growAll(run: Run<CommonFlags & { timeout: number }>, aim: Aim): Promise<Conclusion> {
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
