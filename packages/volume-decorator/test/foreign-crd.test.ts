import { afterAll, expect, test } from '@jest/globals';
import { Event } from '@stowage/reconcile';
import { eventually, startCluster } from '@stowage/testing';
import { PersistentVolumeClaimRuntime as Runtime } from '../src/api.ts';
import { helpersFor, operator } from './harness.ts';

const cluster = await startCluster({ controllerManager: false });
afterAll(() => cluster.stop());

test("a CRD that drops the status's fields is named as the cause", async () => {
  await cluster.apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: persistentvolumeclaimruntimes.storage.tkestack.io }
spec:
  group: storage.tkestack.io
  scope: Namespaced
  names: { kind: PersistentVolumeClaimRuntime, plural: persistentvolumeclaimruntimes }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, properties: { status: { type: object } } }
`);
  await eventually(() => cluster.api.list(Runtime));
  await cluster.run(operator);
  await helpersFor(cluster).createClaim({ namespace: 'default', name: 'data' });
  await eventually(async () =>
    expect(await cluster.api.list(Event, { namespace: 'default' })).toMatchObject([
      { reason: 'StatusDropped', note: expect.stringContaining('The CRD persistentvolumeclaimruntimes') },
    ]),
  );
});
