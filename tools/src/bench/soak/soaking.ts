import { Namespace, table } from '@stowage/reconcile';
import { startProvisioner, type Cluster } from '@stowage/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { accountOf } from '../../bins.ts';
import { say } from '../../process.ts';
import { CONTROLLER_NAMES } from '../../workspace.ts';
import type { Settings, Usage } from '../figures.ts';
import { onCluster } from '../stage.ts';
import { CHURN, NAMESPACES, type Round } from './churn.ts';
import { Replicas } from './replicas.ts';

const PERIODS = 10;

/**
 * Churns all six controllers, two replicas each. Every second period the API server and etcd restart. In each of
 * the first six periods a leader is killed, which leaves the rest to show whether its successor levels off.
 */
export async function soaking({ minutes }: Settings): Promise<void> {
  await onCluster(CONTROLLER_NAMES, {}, async (cluster) => {
    await startProvisioner(cluster);
    for (const name of NAMESPACES) await cluster.api.create(Namespace, { metadata: { name } });
    const pairs: Replicas[] = [];
    for (const name of CONTROLLER_NAMES)
      pairs.push(new Replicas(cluster, name, (await accountOf(cluster, name)).kubeconfig));

    const over = new AbortController();
    try {
      const [samples, ...rounds] = await Promise.all([
        disturb(cluster, pairs, (minutes * 60_000) / PERIODS).finally(() => over.abort()),
        ...CONTROLLER_NAMES.map((name) => repeat(CHURN[name](cluster.api), over.signal)),
      ]);
      const rows = pairs.map(({ name, exits }, i) => {
        const series = (figure: keyof Usage): string =>
          samples.map((sample) => Math.round(sample[i]?.[figure] ?? NaN)).join(' ');
        return [name, String(rounds[i]), String(exits), series('residentMiB'), series('handles')];
      });
      for (const line of table([
        ['', 'Rounds', 'Exits', "Leader's MiB in each period", 'Its handles'],
        ...rows,
      ]))
        say(line);
      say('Every round converged, and no invariant broke.');
    } finally {
      over.abort();
      for (const pair of pairs) pair.retire();
    }
  });
}

async function repeat(round: Round, signal: AbortSignal): Promise<number> {
  let rounds = 0;
  while (!signal.aborted) await round(rounds++);
  return rounds;
}

async function disturb(cluster: Cluster, pairs: readonly Replicas[], periodMs: number): Promise<Usage[][]> {
  const samples: Usage[][] = [];
  for (let period = 0; period < PERIODS; period++) {
    const ended = sleep(periodMs);
    await pairs[period]?.killLeader();
    await sleep(periodMs / 3);
    if (period % 2 === 1) await cluster.restart();
    await ended;
    samples.push(await Promise.all(pairs.map((pair) => pair.leadersUsage())));
  }
  return samples;
}
