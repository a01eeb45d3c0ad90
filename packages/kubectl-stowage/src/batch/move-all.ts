import { liveSource, type Companion } from '@stowage/claims';
import { ConflictError, keyOf, messageOf, someOf } from '@stowage/reconcile';
import { drive } from '../moves/drive.ts';
import { whyNotBegin } from '../moves/last-check.ts';
import { refused, type Plan, type Task } from '../moves/run.ts';
import type { Conclusion } from '../run.ts';
import { NO_TEMPLATES, type TemplatePlan } from '../templates/plan.ts';
import { counted } from '../wording.ts';
import { workloadsOf } from './groups.ts';
import { overviewOf, refusal, whyInUse, type Row, type Setting } from './overview.ts';
import { schedule } from './schedule.ts';
import { Supervisor } from './supervisor.ts';
import { jsonOf, nameOf, planLines, summaryLines } from './text.ts';

/** What a command wants of many claims. */
interface Batch extends Setting {
  tasks: readonly Task[];
  noun: 'claim' | 'home';
  /** Lines below the plan. */
  notes?: readonly string[];
  /** They are changed last. */
  templates?: TemplatePlan;
}

/** Shows one plan, asks, and moves each claim that can be moved. */
export async function moveAll(batch: Batch): Promise<Conclusion> {
  const { run, tasks, noun, notes = [], templates = NO_TEMPLATES } = batch;
  const { rows, groups } = await overviewOf(batch, tasks);
  const plan = rows.length > 0 ? planLines(rows, groups, run.flags) : [`There is no such ${noun}.`];
  [...plan, ...templates.lines, ...notes].forEach(run.print);

  if (!run.flags.dryRun && (groups.length > 0 || templates.isDue)) {
    // The person agreed to an unfinished move when it began, and a workload may be waiting.
    if (templates.isDue || groups.flat().some(({ unfinished }) => !unfinished))
      await run.confirm('Go ahead?');
    const halted = new Map<string, string>();
    const works = groups.map((group) => ({
      weight: group.length,
      excludes: workloadsOf(group),
      start: (makeRoom: () => void) => moveGroup(batch, group, halted, new Supervisor(batch, makeRoom)),
    }));
    await schedule(works, run.flags.parallel);
    await templates.apply();
    if (rows.length > 0) summaryLines(rows, noun).forEach(run.print);
  }

  const failed = rows.filter(({ result }) => result.failure).length;
  const down = rows.filter(({ result }) => result.ready === false).map(nameOf);
  const tense = run.flags.dryRun ? 'would not be' : failed === 1 ? 'is not' : 'are not';
  const failures = [
    failed > 0 && `${failed} of ${counted(rows.length, noun)} ${tense} where asked`,
    down.length > 0 && `The pods of ${someOf(down)} have not become ready`,
    ...templates.failures(),
  ];
  const json =
    noun === 'home'
      ? { homes: rows.map(jsonOf) }
      : { claims: rows.map(jsonOf), statefulSets: templates.results };
  return { json, failure: failures.filter(Boolean).join('. ') };
}

/** `halted` has the workloads that must not lose another pod, and why. It rejects only if the run is interrupted. */
async function moveGroup(
  batch: Batch,
  group: readonly Row[],
  halted: Map<string, string>,
  supervisor: Supervisor,
): Promise<void> {
  const { run } = batch;
  const workloads = workloadsOf(group);
  const why = workloads.map((workload) => halted.get(workload)).find(Boolean);
  if (why && !group.some(({ unfinished }) => unfinished)) {
    for (const row of group) row.result = refusal(why);
    return;
  }

  const halt = (text: string): void => workloads.forEach((workload) => halted.set(workload, text));
  const names = group.map(nameOf).join(', ');
  try {
    const results = await drive(run, group, {
      plan: (task, companions) => livePlan(batch, task, companions),
      labelOf: (claim) => `${group[0]?.user ?? keyOf(claim)}: `,
      supervise: supervisor.supervise,
      patienceSeconds: run.flags.timeout,
    });
    for (const row of group) row.result = results.get(row.claim.spec?.volumeName ?? '') ?? row.result;
    if (group.some(({ result }) => result.ready === false))
      halt(`its workload has not become ready since ${names} moved`);
    if (supervisor.hasGivenUp) halt(`${names} of the same workload has waited in vain`);
  } catch (error) {
    if (run.signal.aborted) throw error;
    const reason = messageOf(error);
    for (const row of group) row.result = { outcome: 'Unfinished', reason, failure: reason };
    halt(`${names} of the same workload is unfinished`);
  }
}

async function livePlan(batch: Batch, task: Task, companions: Companion[]): Promise<Plan> {
  const { run } = batch;
  try {
    const plan = await task.plan(liveSource(run.api), companions);
    if (!plan || 'refusal' in plan) return plan;
    if (plan.volume.metadata.name !== task.claim.spec?.volumeName)
      return refused('it has another volume than in the plan');
    const why = whyInUse(batch, plan) ?? (await whyNotBegin(run, plan));
    return why ? refused(why) : plan;
  } catch (error) {
    // A conflict may be with another run, which would then take a second replica down.
    if (run.signal.aborted || error instanceof ConflictError) throw error;
    return refused(messageOf(error));
  }
}
