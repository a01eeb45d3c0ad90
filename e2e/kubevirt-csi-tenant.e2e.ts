// The tests are the README's steps, after its dry run, from Kubermatic's operator to this one and back, in order.
import { afterAll, expect, test } from '@jest/globals';
import {
  conditionOf,
  connect,
  CustomResourceDefinition,
  DaemonSet,
  Lease,
  Namespace,
  Node,
  Pod,
  type Manifest,
} from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { Tenant } from '../packages/kubevirt-csi-tenant/src/api.ts';
import {
  administrator,
  NAMESPACE,
  PARTS,
  PLUGIN,
  TENANT,
} from '../packages/kubevirt-csi-tenant/test/support.ts';
import {
  controlledBy,
  narrowCrd,
  upstreamObjects,
  upstreamSpec,
} from '../packages/kubevirt-csi-tenant/test/upstream.ts';
import { CSI_STAND_IN } from '../tools/src/cluster/real-cluster.ts';
import { HELM_4 } from '../tools/src/toolsets.ts';
import { api, cluster, errorsLoggedIn, kubectl, restrictedNamespace } from './support.ts';

const RELEASE = ['kubevirt-csi-tenant', '-n', 'take-over'];
const LEASE = { namespace: NAMESPACE, name: '1ab14ea8.kubevirt.io' };
const { edit, existing, remove, reported } = administrator(api, (check) =>
  eventually(check, { withinMs: 180_000 }),
);
const upstream = connect({ kubeconfig: cluster.kubeconfig, fieldManager: 'manager' });
const helm = await cluster.helm(HELM_4);
const nodes = (await api.list(Node)).length;
const pods = async () => (await api.list(Pod, { namespace: NAMESPACE })).map(({ metadata }) => metadata.uid);

// By hand, since the garbage collector may take minutes to come round to so young a CRD.
afterAll(async () => {
  for (const [kind, { metadata }] of upstreamObjects({ metadata: TENANT } as Tenant))
    await remove(kind, metadata);
  await kubectl('delete', 'crd', narrowCrd.metadata.name, '--timeout=3m');
  await kubectl('delete', 'namespace', NAMESPACE, 'take-over', '--timeout=3m');
});

test("the chart adopts Kubermatic's CRD, waits for its Lease, and takes over without replacing a pod", async () => {
  await upstream.create(CustomResourceDefinition, narrowCrd);
  await upstream.create(Namespace, { metadata: { name: NAMESPACE } });
  const tenant = await eventually(() =>
    upstream.create(Tenant, { metadata: TENANT, spec: upstreamSpec } as Manifest<Tenant>),
  );
  for (const [kind, manifest] of upstreamObjects(tenant)) await upstream.create(kind, manifest);
  await upstream.create(Lease, {
    metadata: LEASE,
    spec: { holderIdentity: 'kubermatic', leaseDurationSeconds: 3600 },
  });
  await eventually(async () => expect(await pods()).toHaveLength(nodes));
  const before = await pods();

  await restrictedNamespace('take-over');
  await helm('dependency', 'build', 'charts/kubevirt-csi-tenant');
  const flags = [
    `--set=leaderElection.namespace=${NAMESPACE}`,
    '--take-ownership',
    '--force-conflicts',
    '--wait',
  ];
  await helm('install', ...RELEASE, 'charts/kubevirt-csi-tenant', ...flags);
  // It looks at the Lease every second.
  await sleep(3000);
  const log = await kubectl('logs', '-n', 'take-over', 'deployment/kubevirt-csi-tenant');
  expect([log.includes('"Waiting for the lease"'), log.includes('"Leading"')]).toEqual([true, false]);
  expect((await existing(Tenant, TENANT)).metadata.resourceVersion).toBe(tenant.metadata.resourceVersion);

  await edit(Lease, LEASE, { spec: { holderIdentity: '' } });
  // Its images are out of reach, or else it lacks KubeVirt.
  expect(await reported('NodesUnprepared')).toMatchObject({ nodePlugin: { desired: nodes, updated: nodes } });
  expect([await pods(), (await existing(DaemonSet, PLUGIN)).metadata.generation]).toEqual([before, 1]);
});

test('the Tenant turns Ready only when the plugin has rolled out', async () => {
  const before = await existing(Tenant, TENANT);
  const standIn = { image: CSI_STAND_IN.image };
  const nodePlugin = {
    driver: standIn,
    registrar: standIn,
    livenessProbe: standIn,
    imagePullPolicy: 'Never',
  };
  await edit(Tenant, TENANT, { spec: { nodePlugin } });

  const seen = [];
  const signal = AbortSignal.timeout(180_000);
  for await (const { object } of api.watch(Tenant, {
    resourceVersion: before.metadata.resourceVersion,
    signal,
  })) {
    seen.push([conditionOf(object, 'Ready')?.status, object.status?.nodePlugin]);
    if (conditionOf(object, 'Ready')?.status === 'True') break;
  }
  const containers = (await api.list(Pod, { namespace: NAMESPACE })).map(({ status }) =>
    status!.containerStatuses!.map(({ ready, image }) => [ready, image]),
  );
  expect(containers).toEqual(Array(nodes).fill(Array(3).fill([true, standIn.image])));
  expect(seen.at(-1)).toEqual(['True', { desired: nodes, updated: nodes, available: nodes }]);
  expect(await errorsLoggedIn('take-over')).toEqual([]);
});

test("the way back leaves the plugin running, the Lease about to run out, and all as Kubermatic's operator can own it", async () => {
  const before = await pods();
  await helm('uninstall', ...RELEASE, '--wait');
  await kubectl('wait', '--for=delete', 'pod', '--all', '-n', 'take-over', '--timeout=2m');
  await kubectl('patch', 'tenant', 'tenant', '--type=merge', '--patch={"metadata":{"finalizers":null}}');
  // Helm takes the role away before the pod can release the Lease.
  expect([await pods(), (await existing(Lease, LEASE)).spec?.leaseDurationSeconds]).toEqual([before, 15]);

  const ownerReferences = controlledBy(await existing(Tenant, TENANT));
  for (const [kind, ref] of PARTS) await edit(kind, ref, { metadata: { ownerReferences } });
  expect([await pods(), (await existing(Tenant, TENANT)).metadata.finalizers]).toEqual([before, undefined]);
});
