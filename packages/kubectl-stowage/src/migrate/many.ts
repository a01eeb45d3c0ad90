import { type Templates } from '../templates/follow-claims.ts';
import { listedSource, planMove, type PlanSource } from '@stowage/claims';
import { OWNER_ANNOTATION, PersistentVolumeClaim, StatefulSet, UsageError } from '@stowage/reconcile';
import { Access } from '../access.ts';
import { moveAll } from '../batch/move-all.ts';
import { refused, type Task } from '../moves/run.ts';
import type { Conclusion, Run } from '../run.ts';
import { candidatesIn, type Candidate } from '../selection/candidates.ts';
import type { Subject } from '../selection/subject.ts';
import { selectionOf } from '../selection/workload.ts';
import { changesText } from '../templates/changes.ts';
import { planTemplates } from '../templates/plan.ts';
import { finishRecreations } from '../templates/recreate.ts';
import { chosenAmong, chosenTemplates } from './filter.ts';
import { asksForChange, MISSING_TARGET, type MigrateFlags } from './flags.ts';
import { hasChanges, isAsAsked, requestFor, whyNotResume } from './target.ts';

/** A workload, or else all that the flags choose in a namespace, or else in all. */
type Scope =
  { namespace: string | undefined; workload?: undefined } | { namespace: string; workload: Subject };

export async function migrateMany(run: Run<MigrateFlags>, scope: Scope): Promise<Conclusion> {
  const { api, flags } = run;
  const { namespace, workload } = scope;
  const changesTemplates = changesText(flags) !== '' && !flags.abort;
  if (workload ? workload.kind === StatefulSet : changesTemplates)
    await finishRecreations(run, { namespace, name: workload?.name });

  const source = listedSource(api, { clusterWide: namespace === undefined });
  const { candidates, templates } = await chosenIn(source, scope, flags);
  const begins = asksForChange(flags) && !flags.abort;
  const tasks = candidates
    .filter(({ unfinished }) => begins || unfinished)
    .map((each) => taskFor(each, flags));
  if (!begins && tasks.length === 0)
    throw flags.abort
      ? new Error('None of these claims has an unfinished move')
      : new UsageError(MISSING_TARGET);

  const access = new Access(run.allows);
  const wish = { changes: flags, isChanged: (claim: PersistentVolumeClaim) => hasChanges(claim, flags) };
  return moveAll({
    ...{ run, source, access, tasks },
    noun: 'claim',
    waitsForPods: workload !== undefined,
    templates: await planTemplates(run, access, changesTemplates ? templates : [], wish),
  });
}

async function chosenIn(
  source: PlanSource,
  scope: Scope,
  flags: MigrateFlags,
): Promise<{ candidates: Candidate[]; templates: Templates[] }> {
  const { reader } = source;
  const { namespace, workload } = scope;
  if (!workload) {
    const [all, templates] = await Promise.all([
      candidatesIn(reader, namespace),
      chosenTemplates(reader, namespace, flags),
    ]);
    return { candidates: await chosenAmong(reader, all, flags), templates };
  }
  const { includes, templates } = await selectionOf(source, {
    ...workload,
    namespace,
    template: flags.template,
  });
  const candidates = (await candidatesIn(reader, namespace)).filter(({ claim }) => includes(claim));
  return { candidates, templates: templates ? [templates] : [] };
}

function taskFor({ claim: listed, unfinished }: Candidate, flags: MigrateFlags): Task {
  return {
    claim: listed,
    unfinished,
    async plan(source, companions) {
      if (unfinished) {
        const { owner, home } = unfinished.journal;
        const why = (owner ?? home) ? 'another party is moving it' : whyNotResume(unfinished.journal, flags);
        return why ? refused(why) : undefined;
      }
      const claim = await source.reader.get(PersistentVolumeClaim, listed.metadata);
      if (!claim) return refused('it is gone');
      if (await isAsAsked(source.reader, claim, flags)) return undefined;
      // It would see a claim that differs from its spec, and may move it back or replace it.
      const owner = changesText(flags) && claim.metadata.annotations?.[OWNER_ANNOTATION];
      if (owner) return refused(`it belongs to ${owner}. Change that one's spec, under the policy Migrate`);
      return planMove(source, { ...requestFor(claim, flags), companions });
    },
  };
}
