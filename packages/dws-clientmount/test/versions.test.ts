import { afterAll, afterEach, expect, test } from '@jest/globals';
import { crdFor, CustomResourceDefinition, type Kind } from '@stowage/reconcile';
import { eventually, startCluster, startProxy } from '@stowage/testing';
import { acknowledger } from '../src/acknowledge.ts';
import { ClientMount } from '../src/api.ts';
import { clientMount, readyIn } from './fixtures.ts';

const cluster = await startCluster({ controllerManager: false });
const { api } = cluster;
afterAll(() => cluster.stop());
afterEach(() => cluster.kubectl('delete', 'crd', '--all'));

const operator = { name: 'acknowledge', controllers: [acknowledger('compute')] };
const { token } = await cluster.accountFor(operator);

const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const version = (name: string, statusFields: Record<string, object>, traits = {}) => ({
  name,
  served: true,
  storage: false,
  subresources: { status: {} },
  schema: {
    openAPIV3Schema: {
      type: 'object',
      properties: {
        spec: open,
        status: {
          type: 'object',
          required: Object.keys(statusFields),
          properties: { error: open, ...statusFields },
        },
      },
    },
  },
  ...traits,
});
const early = { mounts: { type: 'array', items: open } };
const late = { ...early, allReady: { type: 'boolean' } };

test.each([
  {
    shape: 'of 2023, which prunes allReady',
    versions: [version('v1alpha1', early), version('v1alpha2', early, { storage: true })],
    served: 'v1alpha2',
    status: { mounts: readyIn('mounted').mounts },
  },
  {
    shape: 'that lists versions without serving them',
    versions: [
      version('v1alpha5', late),
      version('v1alpha6', late, { storage: true }),
      version('v1alpha7', late, { served: false }),
    ],
    served: 'v1alpha6',
    status: readyIn('mounted'),
  },
])(
  'a CRD $shape is served in two writes an object, and none after a restart',
  async ({ versions, served, status }) => {
    const crd = crdFor(ClientMount);
    await api.create(CustomResourceDefinition, { ...crd, spec: { ...crd.spec, versions } });
    const Served: Kind<ClientMount> = { ...ClientMount, versions: [served] };
    await eventually(() => api.list(Served));
    const namespace = await cluster.namespace('compute');
    const proxy = await startProxy(cluster, token);

    for (const name of ['first', 'second']) {
      const manager = await cluster.run({ ...operator, kubeconfig: proxy.kubeconfig });
      const { metadata } = await api.create(Served, clientMount(namespace, name));
      await eventually(async () => expect((await api.get(Served, metadata))?.status).toEqual(status));
      await eventually(() => manager.idle);
      await manager.stop();
    }
    proxy.close();
    // Without this, the finalizers would hold the CRD.
    for (const object of await api.list(Served))
      await api.patch(Served, object, { metadata: { finalizers: null } });
    expect(proxy.writes.map(({ name }) => name)).toEqual(['first', 'first', 'second', 'second']);
  },
);
