import { afterAll, expect, test } from '@jest/globals';
import { ConfigMap, connect, Namespace, Node, Pod } from '@stowage/reconcile';
import { eventually, startCluster, startProxy, type FaultProxy } from '@stowage/testing';
import { cloneCharts, HELM_4 } from '@stowage/tools';
import { ClientMount } from '../src/api.ts';
import { clientMount, readyIn } from './fixtures.ts';

const cluster = await startCluster({ crds: [ClientMount], controllerManager: false });
const clone = await cloneCharts(HELM_4, cluster.kubeconfig);
const proxies: FaultProxy[] = [];
afterAll(async () => {
  for (const proxy of proxies) proxy.close();
  await Promise.all([cluster.stop(), clone.remove()]);
});
const { api } = cluster;

const CHART = 'dws-clientmount';

async function asMounter(...flags: string[]) {
  const token = await cluster.kubectl('create', 'token', CHART, ...flags);
  const proxy = await startProxy(cluster, token.trim());
  proxies.push(proxy);
  return connect({ kubeconfig: proxy.kubeconfig }).dryRun;
}

test("a mounter's account writes only in the namespace of its pod's node", async () => {
  await clone.helm(['dependency', 'build', CHART]);
  const values = { mode: 'mount', mount: { roots: ['/mnt'] }, crds: { enabled: false } };
  await clone.helm(['install', CHART, CHART], values);
  for (const name of ['own', 'other']) {
    await api.create(Namespace, { metadata: { name } });
    await api.create(ClientMount, clientMount(name, 'job'));
  }
  await api.create(Node, { metadata: { name: 'own' } });
  await api.create(Pod, {
    metadata: { namespace: 'default', name: 'mounter' },
    spec: { nodeName: 'own', serviceAccountName: CHART, containers: [{ name: 'a', image: 'a' }] },
  });
  const inPod = await asMounter('--bound-object-kind=Pod', '--bound-object-name=mounter');
  const nowhere = await asMounter();

  const job = async (namespace: string) => (await api.get(ClientMount, { namespace, name: 'job' }))!;
  for (const write of [
    async (as, node) => as.setStatus(ClientMount, await job(node), readyIn('mounted')),
    async (as, node) => as.patch(ClientMount, await job(node), { metadata: { finalizers: ['a.org/b'] } }),
    (as, namespace) => as.apply(ConfigMap, { metadata: { namespace, name: 'stowage-mounter' } }),
  ]) {
    await eventually(() => expect(write(inPod, 'other')).rejects.toThrow("name of its pod's node"));
    await expect(write(nowhere, 'own')).rejects.toThrow("name of its pod's node");
    await write(inPod, 'own');
  }
});
