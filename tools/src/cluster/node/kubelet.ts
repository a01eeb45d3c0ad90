import {
  ensurePrograms,
  eventually,
  execute,
  kubernetesPrograms,
  which,
  type Cluster,
} from '@stowage/testing';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { BUSYBOX } from '../real-cluster.ts';
import { NODE_ADDRESS, NODE_NAME, POD_NETWORK } from './machine.ts';

export const NODE_PROGRAMS = kubernetesPrograms('kubelet', 'kube-scheduler');
export const CNI_FOLDERS = ['/usr/lib/cni', '/opt/cni/bin', '/usr/libexec/cni'];

/** Starts containerd with the images in `folder/archives`, a kubelet and a scheduler, and waits for the Node. */
export async function startNode(cluster: Cluster, folder: string, clientCertificate: string): Promise<void> {
  const programs = await ensurePrograms(NODE_PROGRAMS);
  await startContainerd(cluster, folder);

  const config = join(folder, 'kubelet.json');
  await writeFile(config, JSON.stringify(kubeletConfig(folder, clientCertificate)));
  const kubeconfig = `--kubeconfig=${cluster.kubeconfig}`;
  const kubelet = cluster.spawn([
    programs.kubelet,
    kubeconfig,
    `--config=${config}`,
    `--node-ip=${NODE_ADDRESS}`,
  ]);
  cluster.spawn([programs['kube-scheduler'], kubeconfig, '--secure-port=0', '--leader-elect=false']);
  await eventually(() => cluster.kubectl('wait', '--for=condition=Ready', `node/${NODE_NAME}`), {
    withinMs: 90_000,
  }).catch((cause: unknown) => {
    throw new Error(`The kubelet did not become ready:\n${kubelet.output().slice(-2000)}`, { cause });
  });
}

async function startContainerd(cluster: Cluster, folder: string): Promise<void> {
  const networks = join(folder, 'networks');
  const ipam = { type: 'host-local', subnet: POD_NETWORK, routes: [{ dst: '0.0.0.0/0' }] };
  const plugins = [{ type: 'bridge', bridge: 'cni0', isGateway: true, ipam }];
  await mkdir(networks);
  await writeFile(
    join(networks, 'pods.conflist'),
    JSON.stringify({ cniVersion: '0.4.0', name: 'pods', plugins }),
  );

  const config = join(folder, 'containerd.toml');
  const settings = [
    'version = 2',
    `root = ${JSON.stringify(join(folder, 'containerd'))}`,
    'disabled_plugins = ["io.containerd.internal.v1.opt"]',
    '[plugins."io.containerd.grpc.v1.cri"]',
    `sandbox_image = "${BUSYBOX}"`,
    // Lowering it is a privilege that root in a container or sandbox often lacks.
    'restrict_oom_score_adj = true',
    // Its profile would stay in the kernel.
    'disable_apparmor = true',
    `cni.bin_dir = ${JSON.stringify(dirname(which('bridge', CNI_FOLDERS) ?? ''))}`,
    `cni.conf_dir = ${JSON.stringify(networks)}`,
  ];
  await writeFile(config, settings.join('\n'));
  cluster.spawn(['containerd', `--config=${config}`]);

  await eventually(() => execute('ctr', ['version']));
  for (const archive of await readdir(join(folder, 'archives'))) {
    await execute('ctr', ['--namespace=k8s.io', 'images', 'import', join(folder, 'archives', archive)]);
  }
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
