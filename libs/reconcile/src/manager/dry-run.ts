import { once } from 'node:events';
import { Client } from '../client/client.ts';
import { Plan } from '../writes/plan.ts';
import { assemble, checkConnection } from './assemble.ts';
import { createLog } from './logger.ts';
import { concerns, describeObstacle } from './obstacles.ts';
import type { ManagerOptions } from './options.ts';

const LISTING_MS = 120_000;

/**
 * Reconciles every key once against the cluster as it is, and prints what would be written.
 * Resolves to whether every reconcile could be followed to its end.
 */
export async function dryRun(options: ManagerOptions, print: (line: string) => void): Promise<boolean> {
  const { log = createLog(), controllers } = options;
  const client = new Client(options);
  const plan = new Plan(print);
  const ending = new AbortController();
  const { signal } = ending;
  const { informers, runners } = assemble(options, { client, log, signal, plan, events: plan });
  await checkConnection(client);

  // A running controller would wait for these to be mended. A dry run has to end.
  const giveUp = (message: string): void => {
    ending.abort(new Error(message));
  };
  const timer = setTimeout(giveUp, LISTING_MS, 'The cluster could not be listed in time');
  client.onObstacle = (obstacle) => {
    if (concerns(options, obstacle)) giveUp(describeObstacle(obstacle));
  };
  const watching = informers.run(signal);
  try {
    await Promise.all(informers.all.map((informer) => once(informer, 'listed', { signal }))).catch(() => {
      signal.throwIfAborted();
    });
    clearTimeout(timer);
    client.onObstacle = () => undefined;

    let failures = 0;
    for (const [i, runner] of runners.entries()) {
      for await (const [key, { state, reason, message }] of runner.runOnce()) {
        if (state === 'failed') failures++;
        if (state !== 'ready')
          plan.note(`${String(controllers[i]?.name)} ${key}: ${state}: ${reason}: ${message}`);
      }
    }
    print(summary(plan.changes, failures));
    return failures === 0;
  } finally {
    clearTimeout(timer);
    ending.abort();
    await watching;
  }
}

function summary(changes: number, failures: number): string {
  const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`;
  return [
    changes === 0 ? 'No changes.' : `${count(changes, 'change')}. Steps that depend on these are not shown.`,
    ...(failures > 0 ? [`${count(failures, 'reconcile')} failed, so there may be more.`] : []),
    'Nothing was written.',
  ].join(' ');
}
