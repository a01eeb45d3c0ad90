import { startCluster, startProvisioner, type Cluster, type Tethered } from '@stowage/testing';
import { once } from 'node:events';
import { accountOf, commandOf } from '../bins.ts';
import { say } from '../process.ts';
import { CONTROLLER_NAMES, type ControllerName } from '../workspace.ts';
import { quoted, stayUp } from './ending.ts';
import { showReport } from './plugin.ts';
import { runAllDemos } from './run.ts';

/** The demo on a local control plane, with the bins as plain processes. Resolves to the exit status. */
export async function localDemo(onlyOnce: boolean, signal: AbortSignal): Promise<number> {
  const interrupted = once(signal, 'abort').then(() => 130);
  say('Starting etcd, kube-apiserver and kube-controller-manager on loopback');
  const cluster = await Promise.race([startCluster(), interrupted]);
  if (typeof cluster === 'number') return cluster;
  try {
    return await Promise.race([play(cluster, onlyOnce, signal), interrupted]);
  } finally {
    await cluster.stop();
  }
}

async function play(cluster: Cluster, onlyOnce: boolean, signal: AbortSignal): Promise<number> {
  say('Starting a provisioner and the controllers, each under its own permissions');
  await startProvisioner(cluster);
  const bins = await Promise.all(CONTROLLER_NAMES.map((name) => startController(cluster, name)));
  const crashes = bins.map(async (bin, i) => {
    const status = await bin.exited;
    throw new Error(`${String(CONTROLLER_NAMES[i])} ended with ${status}:\n${bin.output().slice(-2000)}`);
  });

  const demos = async (): Promise<number> => {
    const print = (line: string): void => {
      if (!signal.aborted) say(line);
    };
    const setting = { kubectl: (...args: string[]) => cluster.kubectl(...args), hasNode: false, print };
    const failed = await runAllDemos(setting);
    await showReport(setting, cluster.kubeconfig);
    for (const name of failed)
      say(
        `\nThe end of the log of ${name}:\n${String(bins[CONTROLLER_NAMES.indexOf(name)]?.output().slice(-2000))}`,
      );
    if (onlyOnce) return failed.length === 0 ? 0 : 1;
    return stayUp(
      `${quoted(cluster.programs.kubectl)} --kubeconfig ${quoted(cluster.kubeconfig)}`,
      'It has no scheduler or kubelet, so pods do not run. For real pods: npm start -- --node',
      `The logs are in ${cluster.folder}.`,
    );
  };
  return Promise.race([demos(), ...crashes]);
}

async function startController(cluster: Cluster, name: ControllerName): Promise<Tethered> {
  const { kubeconfig } = await accountOf(cluster, name);
  return cluster.spawn(commandOf(name, '--log-format=text', `--kubeconfig=${kubeconfig}`), { name });
}
