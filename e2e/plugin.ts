import { expect } from '@jest/globals';
import { PersistentVolume } from '@stowage/reconcile';
import { eventually, execute } from '@stowage/testing';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, symlink } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { PLUGIN } from '../tools/src/workspace.ts';
import { api, cluster, kubectl } from './support.ts';
import { PATIENCE } from './workloads.ts';

const plugins = await mkdtemp(`${cluster.kubeconfig}.plugins-`);
await symlink(PLUGIN, `${plugins}/kubectl-stowage`);
const env = { ...process.env, PATH: `${plugins}:${process.env['PATH']}` };
const words = (args: string[]) => ['stowage', `--kubeconfig=${cluster.kubeconfig}`, ...args];

/** Runs `kubectl stowage`. `ended` resolves to its exit status, the object that it printed, and its other lines. */
export function startPlugin(...args: string[]) {
  const command = spawn(cluster.kubectlPath, words([...args, '--yes', '-o', 'json']), {
    env,
    timeout: 400_000,
  });
  const ended = Promise.all([once(command, 'exit'), text(command.stdout), text(command.stderr)]).then(
    ([[status], json, lines]) => ({ status, ...JSON.parse(json || '{}'), lines }),
  );
  return {
    ended,
    /** Waits for a state of the move, and fails with the command's lines if that ends first. */
    async until<T>(check: () => Promise<T>) {
      const over = new AbortController();
      void ended.then(({ lines }) => over.abort(new Error(`The command has ended:\n${lines}`)));
      return eventually(check, { ...PATIENCE, signal: over.signal });
    },
    async kill(signal: NodeJS.Signals) {
      command.kill(signal);
      await ended;
    },
  };
}

/** `kubectl stowage migrate`, on one claim. */
export function movesOf(namespace: string, claim = 'data') {
  const migrate = (...args: string[]) =>
    execute(cluster.kubectlPath, words(['migrate', '-n', namespace, ...args]), { env });
  return {
    start: (...args: string[]) => startPlugin('migrate', claim, '-n', namespace, ...args),
    migrate: (...args: string[]) => migrate(claim, '--yes', ...args),
    status: () => migrate('--status'),
  };
}

/** Shows the command's lines beside a result that differs. */
export function expectResult(result: { lines: string }, wanted: Record<string, unknown>) {
  try {
    expect(result).toMatchObject(wanted);
  } catch (cause) {
    throw new Error(`${(cause as Error).message}\n${result.lines}`, { cause });
  }
}

export const setPolicy = (volume: string, policy: string) =>
  kubectl('patch', 'pv', volume, '-p', JSON.stringify({ spec: { persistentVolumeReclaimPolicy: policy } }));

/** Deletes namespaces, and the old volumes that their moves have left, as the manual says to. */
export async function removeWithVolumes(namespaces: string[]) {
  await kubectl('delete', 'namespace', ...namespaces, '--timeout=3m');
  const ours = async () =>
    (await api.list(PersistentVolume)).filter(({ spec }) =>
      namespaces.includes(spec!.claimRef?.namespace ?? ''),
    );
  for (const { metadata, spec } of await ours())
    if (spec!.persistentVolumeReclaimPolicy === 'Retain') await setPolicy(metadata.name, 'Delete');
  await eventually(async () => expect(await ours()).toEqual([]));
}
