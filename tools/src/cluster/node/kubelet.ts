import { ensurePrograms, eventually, kubernetesPrograms, type Cluster } from '@stowage/testing';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { NodeMachine } from './nodes.ts';

export const NODE_PROGRAMS = kubernetesPrograms('kubelet', 'kube-scheduler');

export async function startScheduler(cluster: Cluster): Promise<void> {
  const programs = await ensurePrograms(NODE_PROGRAMS);
  const flags = [`--kubeconfig=${cluster.kubeconfig}`, '--secure-port=0', '--leader-elect=false'];
  cluster.spawn([programs['kube-scheduler'], ...flags], { name: 'kube-scheduler' });
}

/** Resolves when the Node is ready. */
export async function startKubelet(cluster: Cluster, node: NodeMachine, clientCAFile: string): Promise<void> {
  const programs = await ensurePrograms(NODE_PROGRAMS);
  const config = join(node.folder, 'kubelet.json');
  await writeFile(config, JSON.stringify(kubeletConfig(node.folder, clientCAFile)));
  const kubelet = node.spawn(programs.kubelet, [
    `--kubeconfig=${cluster.kubeconfig}`,
    `--config=${config}`,
    `--node-ip=${node.address}`,
    `--node-labels=topology.kubernetes.io/zone=${node.zone}`,
  ]);
  await eventually(() => cluster.kubectl('wait', '--for=condition=Ready', `node/${node.name}`), {
    withinMs: 90_000,
  }).catch((cause: unknown) => {
    throw new Error(`${node.name} did not become ready:\n${kubelet.output().slice(-2000)}`, { cause });
  });
}

function kubeletConfig(folder: string, clientCAFile: string): object {
  return {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
    authentication: { x509: { clientCAFile } },
    volumePluginDir: join(folder, 'volume-plugins'),
    // The node is a guest: it neither manages the machine's resources nor judges them.
    cgroupDriver: 'cgroupfs',
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    evictionHard: {},
    failSwapOn: false,
    imageGCHighThresholdPercent: 100,
    makeIPTablesUtilChains: false,
    oomScoreAdj: 0,
    resolvConf: '',
    volumeStatsAggPeriod: '2s',
  };
}
