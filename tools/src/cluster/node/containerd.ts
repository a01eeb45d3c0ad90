import { eventually, which } from '@stowage/testing';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { BUSYBOX } from '../real-cluster.ts';
import { POD_BRIDGE, type NodeMachine } from './nodes.ts';

export const CNI_FOLDERS = ['/usr/lib/cni', '/opt/cni/bin', '/usr/libexec/cni'].join(':');

/** Starts a node's containerd, and imports the images that lie in `archives`. */
export async function startContainerd(node: NodeMachine, archives: string): Promise<void> {
  const networks = join(node.folder, 'networks');
  const ipam = { type: 'host-local', subnet: node.podNetwork, routes: [{ dst: '0.0.0.0/0' }] };
  const plugins = [{ type: 'bridge', bridge: POD_BRIDGE, isGateway: true, ipam }];
  await mkdir(networks);
  await writeFile(
    join(networks, 'pods.conflist'),
    JSON.stringify({ cniVersion: '0.4.0', name: 'pods', plugins }),
  );

  const config = join(node.folder, 'containerd.toml');
  const settings = [
    'version = 2',
    `root = ${JSON.stringify(join(node.folder, 'containerd'))}`,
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
  node.spawn('containerd', [`--config=${config}`]);

  await eventually(() => node.execute('ctr', ['version']));
  for (const archive of await readdir(archives)) {
    await node.execute('ctr', ['--namespace=k8s.io', 'images', 'import', join(archives, archive)]);
  }
}
