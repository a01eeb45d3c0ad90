import { messageOf } from '@stowage/reconcile';
import type { Cluster } from '../control-plane/cluster.ts';
import { differenceOf, endState } from './end-state.ts';
import { History } from './history.ts';
import { Pacing } from './pacing.ts';
import { removeAllBut } from './reset.ts';
import { restoreRun } from './restored-run.ts';
import type { Disturbance, Scenario } from './scenario.ts';
import { SystemUnderTest } from './system-under-test.ts';

interface RunResult {
  writes: string[];
  injected: boolean;
  end: string;
  problem: string | undefined;
}

/** Plays the scenario once and tidies up. Unless it is restored, a disturbed run must come to the clean run's end. */
export async function runOnce(
  cluster: Cluster,
  token: string,
  scenario: Scenario,
  disturbed?: { disturbance: Disturbance; end: string },
): Promise<RunResult> {
  const { operator, observe, steps, invariants = {}, normalize, withinMs } = scenario;
  const { api } = cluster;
  const history = await History.begin(api, observe);
  const pacing = new Pacing({ idle: () => system.idle, lastChange: () => history.lastChange }, withinMs);
  const { until, settle, whenStuck } = pacing;
  const stepping = new AbortController();
  const system: SystemUnderTest = new SystemUnderTest({
    cluster,
    token,
    operator,
    disturbance: disturbed?.disturbance,
    whenStuck,
    endSteps: () => {
      stepping.abort();
    },
  });

  let end = '';
  const reachEnd = async (): Promise<void> => {
    // The write to disturb may come even now, after the last step.
    let recovery;
    while (recovery !== system.recovery) {
      await (recovery = system.recovery);
      await pacing.whenEnded(disturbed !== undefined);
    }
    end = endState(await history.settledObjects(), history, normalize);
    if (disturbed && end !== disturbed.end) {
      throw new Error(`It ended differently from the clean run (-):\n${differenceOf(disturbed.end, end)}`);
    }
  };

  let problem: string | undefined;
  try {
    await system.start();
    const command = (argv: readonly string[]): Promise<void> => system.command(argv);
    await steps({ api, until: (check) => until(check, stepping.signal), settle, command }).catch(
      (error: unknown) => {
        if (stepping.signal.aborted) return;
        throw new Error(['A step failed:', messageOf(error), ...system.problems].join('\n'));
      },
    );
    pacing.stepsEnded();
    if (disturbed?.disturbance.fault === 'restore') {
      await pacing.whenEnded(true);
      await system.stopForRestore();
      await restoreRun({ cluster, history, pacing, system }, scenario);
    } else {
      await until(reachEnd);
    }
  } catch (error) {
    problem = messageOf(error);
  } finally {
    await Promise.allSettled([system.recovery]);
    await system.stop();
    history.end();
  }
  // A broken invariant is the likelier cause of whatever else went wrong.
  problem = history.violation(invariants) ?? problem;
  await removeAllBut(history.initial, api, observe);
  return { writes: system.writes, injected: system.injected, end, problem };
}
