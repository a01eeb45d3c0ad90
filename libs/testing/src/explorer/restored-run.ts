import { isTerminating, messageOf, type KubeObject } from '@stowage/reconcile';
import type { Cluster } from '../control-plane/cluster.ts';
import { restore } from '../faults/restore.ts';
import { inVeleroOrder } from '../faults/velero.ts';
import { idOf, worldOf, type History } from './history.ts';
import type { Pacing } from './pacing.ts';
import type { Scenario, Stage } from './scenario.ts';
import type { SystemUnderTest } from './system-under-test.ts';

interface Run {
  cluster: Cluster;
  history: History;
  pacing: Pacing;
  /** Stopped. */
  system: SystemUnderTest;
}

/** Restores what the run has made so far. Throws if any of it is then deleted, or the scenario's checks fail. */
export async function restoreRun(
  { cluster, history, pacing, system }: Run,
  scenario: Scenario,
): Promise<void> {
  const { order = [], mayDelete = () => false, afterwards } = scenario.restore ?? {};
  const stage: Stage = {
    api: cluster.api,
    until: pacing.until,
    settle: pacing.settle,
    command: (argv) => system.command(argv),
  };
  const turns = [
    ...(order.includes('controllers') ? [] : (['controllers'] as const)),
    ...order,
    ...inVeleroOrder(scenario.observe).filter((kind) => !order.includes(kind)),
  ].map((turn) => {
    if (turn === 'controllers') return () => system.start();
    return typeof turn === 'function' ? () => turn(stage) : turn;
  });

  const backup = await pacing.until(() => history.settledObjects());
  const resumeChecks = await history.suspendChecks();
  await restore(cluster, {
    only: (object, kind) => !history.initial.has(idOf(kind, object.metadata)),
    // The pauses let the controllers act on each partial state.
    order: [resumeChecks, ...turns.flatMap((turn) => [turn, () => pacing.whenEnded(true)])],
  });
  await pacing.whenEnded(false);
  await pacing.until(() => history.settledObjects());

  const excused = (object: KubeObject): boolean =>
    isTerminating(object) || mayDelete(object, worldOf(backup));
  const deleted = [...backup].filter(([id, { object }]) => history.deletedSinceGap(id) && !excused(object));
  if (deleted.length > 0)
    throw new Error(`Deleted after the restore: ${deleted.map(([id]) => id).join(', ')}`);

  await afterwards?.(stage).catch((error: unknown) => {
    throw new Error(`A step after the restore failed:\n${messageOf(error)}`);
  });
  // The invariants must see the last of those steps.
  await pacing.until(() => history.settledObjects());
}
