import { expect } from '@jest/globals';
import { defineKind, Lease, Pod, Type } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { api, kubectl } from './support.ts';

const ClientMount = defineKind({
  group: 'dataworkflowservices.github.io',
  version: 'v1alpha7',
  kind: 'ClientMount',
  plural: 'clientmounts',
  scope: 'Namespaced',
  schema: Type.Object({
    spec: Type.Unknown(),
    status: Type.Optional(Type.Object({ allReady: Type.Boolean() })),
  }),
});

// The process whose cgroup is named for that container.
const FIND_PROCESS = 'grep -lF "$0" /proc/[0-9]*/cgroup | cut -d/ -f3';

/** Keeps dws-clientmount busy, kills its leader with SIGKILL, and expects another to lead and finish the work. */
export async function killLeaderInMidWork(releaseNamespace: string) {
  const namespace = 'compute-01';
  const holder = async () =>
    (await api.get(Lease, { namespace: releaseNamespace, name: 'stowage-dws-clientmount' }))!.spec!
      .holderIdentity!;
  const unfinished = async () =>
    (await api.list(ClientMount, { namespace })).filter(({ status }) => !status?.allReady).length;
  const isReady = async (name: string) =>
    (await api.get(ClientMount, { namespace, name }))?.status?.allReady ?? false;
  const first = await holder();
  const leader = await api.get(Pod, { namespace: releaseNamespace, name: first.split('_')[0]! });
  const onNode = await shellOn(leader!.spec!.nodeName!);
  const container = leader!.status!.containerStatuses![0]!.containerID!.split('//')[1]!;
  const pid = (await onNode('sh', '-c', FIND_PROCESS, container)).trim();
  expect(pid).toMatch(/^\d+$/);

  const { spec } = (await api.get(ClientMount, { namespace, name: 'job-scratch' }))!;
  let [made, dead] = [0, false];
  const make = () => api.create(ClientMount, { metadata: { namespace, name: `load-${made++}` }, spec });
  const load = (async () => {
    while (!dead && made < 2000) await Promise.all([make(), make(), make(), make()]);
  })();
  await eventually(() => isReady('load-20'), { withinMs: 120_000 });
  await onNode('kill', '-9', pid).finally(() => (dead = true));
  await load;

  await eventually(async () => expect(await unfinished()).toBe(0), { withinMs: 120_000 });
  await eventually(async () => expect(await holder()).not.toBe(first), { withinMs: 120_000 });
}

/** A container's first process can be killed only from outside. This pod is there, as the controllers' user. */
async function shellOn(nodeName: string) {
  await api.create(Pod, {
    metadata: { namespace: 'default', name: 'on-node' },
    spec: {
      nodeName,
      hostPID: true,
      securityContext: { runAsUser: 65532, runAsGroup: 65532 },
      containers: [{ name: 'shell', image: BUSYBOX, command: ['sleep', '3600'] }],
    },
  });
  await kubectl('wait', '--for=condition=Ready', 'pod/on-node', '--timeout=2m');
  return (...command: string[]) => kubectl('exec', 'on-node', '--', ...command);
}
