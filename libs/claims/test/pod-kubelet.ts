// Stands in for the scheduler and the kubelet of a sender and a receiver, whose program it really runs.
import {
  can,
  defineKeyedController,
  indexBy,
  keyOf,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  ready,
  refOf,
  Secret,
  StorageClass,
  view,
} from '@stowage/reconcile';
import { actionsOn, eventually, type Cluster } from '@stowage/testing';
import getPort from 'get-port';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { isWithin } from '../src/migrate/placement/topology.ts';

/** An annotation by which an invariant knows a volume's files: `whole`, `half`, or none. */
export const CONTENT = 'example.org/content';
export const GO_ON = 'example.org/go-on';
/** A label for a workload's pod that stops when it is told to, unless its value is `never`. */
export const STOPS = 'example.org/stops';

const HOST = '127.0.0.1';
const SELECTED = 'volume.kubernetes.io/selected-node';
let scheduled = 0;

/** Where the test provisioner keeps the volume's files. */
export const folderOf = ({ spec }: PersistentVolume) => spec!.hostPath?.path ?? spec!.csi!.volumeHandle;

export function ended(name: string, exitCode: number, message: string) {
  const state = { terminated: { exitCode, message, containerID: name } };
  return { name, image: '', imageID: '', ready: false, restartCount: 0, state };
}

export const running = (name: string, isReady: boolean) => ({
  phase: 'Running',
  podIP: HOST,
  conditions: [{ type: 'Ready', status: isReady ? 'True' : 'False' }],
  containerStatuses: [{ ...ended(name, 0, ''), ready: isReady, state: { running: {} } }],
});

/** By the pod's `namespace/name`. */
const containers = new Map();

const listens = (port: number) =>
  new Promise((resolve) => {
    const socket = connect(port, HOST, () => resolve(socket.destroy().destroyed)).on('error', () =>
      resolve(false),
    );
  });

async function start(pod: Pod, folder: string, volume: PersistentVolume, files: Record<string, string>) {
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries({ ...files, 'last-round': '' }))
    writeFileSync(join(folder, name), text, 'base64');
  const { command, image } = pod.spec!.containers[0]!;
  const [shell, ...args] = command!.map((word) => word.replace(/^\/stowage/, folder));
  const port = await getPort({ host: HOST });
  const peer = containers.get(keyOf(pod.metadata).replace(/sender$/, 'receiver'))?.port;
  const settings = { ...JSON.parse(args.pop()!), volume: folderOf(volume), listenOn: HOST, port };
  const json = JSON.stringify({ ...settings, receiver: { host: HOST, port: peer } });
  const hiding = image!.includes('debian') ? ['-c', 'PATH= exec "$BASH" "$@"', 'bash'] : [];
  const child = spawn('setpriv', ['--pdeathsig=KILL', shell!, ...hiding, ...args, json]);
  const container = { uid: pod.metadata.uid, child, port, folder, log: '', exit: undefined, isReady: false };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (container.log += text));
  const closed = once(child, 'close').then(([code]) => (container.exit = code ?? 137));
  return Object.assign(container, { closed });
}

export function podKubelet(cluster: Cluster) {
  const labelled = (key: string) =>
    view(Pod, { labels: { matchExpressions: [{ key, operator: 'Exists' }] } });
  return defineKeyedController({
    name: 'pods',
    keys: ['stowage.dev/copying', STOPS].map((key) =>
      indexBy(labelled(key), ({ metadata }) =>
        metadata.ownerReferences?.[0]?.kind === 'Job' ? undefined : keyOf(metadata),
      ),
    ),
    watches: [Pod, PersistentVolumeClaim, PersistentVolume, Node, StorageClass],
    access: [
      can(Secret, ['get']),
      can(Pod, ['delete']),
      can(Pod, ['patch'], { subresource: 'status' }),
      ...[PersistentVolume, PersistentVolumeClaim].map((kind) => can(kind, ['patch'])),
    ],
    async reconcile(key, { api, cache }) {
      const pod = cache.get(Pod, refOf(key));
      const earlier = containers.get(key);
      if (earlier && (earlier.uid !== pod?.metadata.uid || pod?.metadata.deletionTimestamp)) {
        earlier.child.kill();
        await earlier.closed;
        containers.delete(key);
      }
      if (pod?.metadata.deletionTimestamp) {
        const isStuck = pod.metadata.labels![STOPS] === 'never';
        const stopped =
          !isStuck && (await api.setStatus(Pod, pod, { containerStatuses: [ended('any', 143, '')] }));
        if (stopped) await api.delete(Pod, stopped, { gracePeriodSeconds: 0 });
      }
      const role = /-(sender|receiver)$/.exec(key)?.[1];
      if (!pod || pod.metadata.deletionTimestamp || !role || /Succeeded|Failed/.test(pod.status!.phase!))
        return ready();

      const { namespace, name, uid, annotations } = pod.metadata;
      const claimOf = ({ spec }: Pod) =>
        cache.get(PersistentVolumeClaim, {
          namespace,
          name: spec!.volumes![0]!.persistentVolumeClaim!.claimName,
        });
      const volumeOf = (claim?: PersistentVolumeClaim) =>
        cache.get(PersistentVolume, { name: claim?.spec!.volumeName ?? '' });
      const receiver = cache.get(Pod, { namespace, name: name.replace(/sender$/, 'receiver') });
      const [claim, target] = [claimOf(pod), receiver && volumeOf(claimOf(receiver))];
      const fill = (content) =>
        api.patch(PersistentVolume, target!, { metadata: { annotations: { [CONTENT]: content } } });
      const end = (code: number, message: string) =>
        api.setStatus(Pod, pod, {
          phase: code ? 'Failed' : 'Succeeded',
          containerStatuses: [ended(role, code, message)],
        });

      if (!containers.has(key)) {
        if (
          claim?.status?.phase === 'Pending' &&
          role === 'receiver' &&
          !claim.metadata.annotations![SELECTED]
        ) {
          const late = cache.get(StorageClass, { name: claim.spec!.storageClassName! });
          const reach = pod.spec!.affinity!.nodeAffinity!.requiredDuringSchedulingIgnoredDuringExecution;
          const nodes = cache.list(Node).filter((node) => isWithin(node, reach?.nodeSelectorTerms));
          // In turn, as a scheduler that spreads pods would.
          const annotations = { [SELECTED]: nodes[scheduled++ % nodes.length]!.metadata.name };
          if (late?.volumeBindingMode === 'WaitForFirstConsumer')
            await api.patch(PersistentVolumeClaim, claim, { metadata: { annotations } });
        }
        if (claim?.status?.phase !== 'Bound' || !target) return ready();
        if (role === 'sender') {
          await fill('half');
          const className = target.spec!.storageClassName!;
          if (className.startsWith('slow') && !annotations![GO_ON]) return ready();
          if (className === 'cramped') return end(1, 'No space left on device').then(() => ready());
        }
        const secret = pod.spec!.volumes![1]!.projected!.sources![0]!.secret!.name!;
        const files = (await api.get(Secret, { namespace, name: secret }))?.data;
        if (!files) return ready();
        const container = await start(pod, join(cluster.folder, 'pods', uid), volumeOf(claim)!, files);
        containers.set(
          key,
          Object.assign(container, {
            isSluggish: target.spec!.storageClassName === 'sluggish',
            content: volumeOf(claim)!.metadata.annotations?.[CONTENT],
          }),
        );
      }

      const container = containers.get(key);
      writeFileSync(join(container.folder, 'last-round'), annotations!['stowage.dev/last-round'] ?? '');
      if (container.exit === 0 && target)
        await fill(containers.get(key.replace(/receiver$/, 'sender'))?.content ?? null);
      if (container.exit !== undefined)
        return end(container.exit, container.log.slice(-2000)).then(() => ready());
      container.isReady ||= await listens(container.port);
      await api.setStatus(Pod, pod, running(role, container.isReady));
      return ready({ afterMs: 50 });
    },
  });
}

/** As the kernel would. */
export function killCopier(pod: Pod) {
  containers.get(keyOf(pod.metadata)).child.kill('SIGKILL');
}

/** Adds a node that is Ready, and serves its pods' last lines. A copy into `sluggish` expects a long last round. */
export async function addNode(cluster: Cluster, name = 'node-a') {
  const [cert, key] = ['crt', 'key'].map((part) => readFileSync(join(cluster.folder, `apiserver.${part}`)));
  const logs = createServer({ cert, key }, ({ url }, reply) => {
    const [, , namespace, name] = url!.split('/');
    const { log = '', isSluggish } = containers.get(`${namespace}/${name}`) ?? {};
    const line = log.trim().split('\n').at(-1);
    reply.end(isSluggish ? line.replace(/"expectedSeconds":[\d.]+/, '"expectedSeconds":100') : line);
  });
  await once(logs.listen(0, HOST).unref(), 'listening');
  const { api } = cluster;
  const metadata = { name, labels: { 'kubernetes.io/hostname': name } };
  const node = await api.create(Node, {
    metadata,
    status: {
      conditions: [{ type: 'Ready', status: 'True' }],
      addresses: [{ type: 'InternalIP', address: HOST }],
      daemonEndpoints: { kubeletEndpoint: { Port: (logs.address() as { port: number }).port } },
    },
  });
  await actionsOn(api, eventually).edit(Node, metadata, { spec: { taints: null } });
  return node;
}
