import { eventually, execute, type Cluster, type Tethered } from '@stowage/testing';
import { mkdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';

export const NODES = ['a', 'b'].map((letter, i) => ({
  name: `node-${letter}`,
  zone: `zone-${letter}`,
  /** The two ends of its link to the control plane's machine. */
  address: `10.243.${i}.2`,
  router: `10.243.${i}.1`,
  podNetwork: `10.244.${i}.0/24`,
  podGateway: `10.244.${i}.1`,
}));

export const POD_BRIDGE = 'cni0';

/** All other files are shared with the control plane's machine, and so are the volumes that it mounts later. */
const OWN_FOLDERS = ['/run', '/var/log', '/var/lib/kubelet', '/var/lib/cni'];

type NodePlan = (typeof NODES)[number];

/** A node's own mounts, network and host name. */
export interface NodeMachine extends NodePlan {
  /** For its configuration and its images. */
  folder: string;
  execute: (program: string, args: readonly string[]) => Promise<string>;
  /** The output goes to `NODE-PROGRAM.log` in the cluster's folder. */
  spawn: (program: string, args: readonly string[]) => Tethered;
}

export async function createNode(cluster: Cluster, plan: NodePlan): Promise<NodeMachine> {
  const namespaces = ['--mount', '--net', '--uts'];
  const { pid } = cluster.spawn(['unshare', ...namespaces, '--propagation=slave', 'sleep', 'infinity']);
  // Until then, entering its namespaces would mean staying in ours.
  await eventually(async () => (await readFile(`/proc/${pid}/comm`, 'utf8')) === 'sleep\n');
  const enter = [`--target=${pid}`, ...namespaces];
  const node: NodeMachine = {
    ...plan,
    folder: join(cluster.folder, plan.name),
    execute: (program, args) => execute('nsenter', [...enter, program, ...args]),
    spawn: (program, args) =>
      cluster.spawn(['nsenter', ...enter, program, ...args], { name: `${plan.name}-${basename(program)}` }),
  };

  await mkdir(node.folder);
  await node.execute('busybox', ['hostname', node.name]);
  await node.execute('mount', ['--make-rshared', '/']);
  for (const path of OWN_FOLDERS)
    await node.execute('mount', ['-o', 'X-mount.mkdir', '-t', 'tmpfs', 'tmpfs', path]);
  await connect(node, pid);
  return node;
}

async function connect(node: NodeMachine, pid: number): Promise<void> {
  const { name, address, router, podNetwork, podGateway } = node;
  for (const command of [
    `link add ${name} up type veth peer name eth0 netns ${pid}`,
    `address add ${router}/30 dev ${name}`,
    `route add ${podNetwork} via ${address}`,
  ])
    await execute('ip', command.split(' '));

  for (const command of [
    'link set lo up',
    'link set eth0 up',
    `address add ${address}/30 dev eth0`,
    `route add default via ${router}`,
    // Without an address of its own, a bridge borrows a pod's, and cuts the others off when that pod goes.
    `link add ${POD_BRIDGE} address 02:00:00:00:00:01 up type bridge`,
    `address add ${podGateway}/24 dev ${POD_BRIDGE}`,
  ])
    await node.execute('ip', command.split(' '));
}
