import { afterAll, expect, test } from '@jest/globals';
import { RECREATE } from '@stowage/claims/test/site.ts';
import { PersistentVolumeClaim } from '@stowage/reconcile';
import { describeRequest, eventually, startCluster, startProxy } from '@stowage/testing';
import { Nuxeo } from '../src/api.ts';
import { binaries, data, operator, Site } from './fixtures.ts';

// Nothing binds claims here, and nothing gives them back their protecting finalizer.
const cluster = await startCluster({ controllerManager: false });
afterAll(() => cluster.stop());

// Like the Nuxeo operator's own, its status has no room for conditions.
await cluster.apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: nuxeos.appzygy.net }
spec:
  group: appzygy.net
  scope: Namespaced
  names: { kind: Nuxeo, plural: nuxeos }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                nodeSets:
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      storage:
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            volumeClaimTemplate:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                metadata: { type: object, x-kubernetes-preserve-unknown-fields: true }
            status: { type: object, properties: { desiredNodes: { type: integer } } }
`);
await eventually(() => cluster.api.list(Nuxeo));
const proxy = await startProxy(cluster, (await cluster.accountFor(operator())).token);
afterAll(() => proxy.close());
const manager = await cluster.run({ ...operator(), kubeconfig: proxy.kubeconfig });

test('where status has no room, Events tell of each claim and status is never written', async () => {
  const site = new Site(cluster.api, await cluster.namespace());
  await site.ask([binaries('10GB'), data()], { 'stowage.dev/on-immutable-change': 'Teleport' });
  expect(await site.events('Invalid')).toContainEqual(
    expect.stringMatching(/^Warning: spec.nodeSets\[0\].storage\[0\].size is "10GB"/),
  );
  expect(await site.events('Created')).toEqual([expect.stringContaining('claim data')]);
  expect(await site.events('UnknownPolicy')).toEqual([expect.stringContaining('"Teleport"')]);

  await site.ask([data()]);
  expect(await site.events('Pending')).toEqual([
    expect.stringMatching(/^Normal: Claim data waits for a volume/),
  ]);
  const claim = await site.editClaim('data', { spec: { volumeName: 'disk' } });
  await cluster.api.setStatus(PersistentVolumeClaim, claim, { phase: 'Bound', capacity: { storage: '1Gi' } });
  expect(await site.events('Bound')).toEqual(['Normal: Claim data has 1Gi on volume disk']);
  await eventually(() => manager.idle);
  expect(proxy.writes.filter(({ resource }) => resource === 'nuxeos').map(describeRequest)).toEqual([]);
});

test('Recreate goes on by itself when the old claim is gone at once', async () => {
  const site = new Site(cluster.api, await cluster.namespace());
  await site.ask([data()], RECREATE);
  // The labels' return shows that this edit has been dealt with, so that it cannot wake a later pass.
  await site.editClaim('data', { metadata: { finalizers: null, labels: null } });
  await eventually(async () => (await site.claim('data'))!.metadata.labels !== undefined && manager.idle);
  await site.ask([data('1Gi', { accessModes: ['ReadWriteMany'] })], RECREATE);
  await eventually(async () =>
    expect((await site.claim('data'))!.spec!.accessModes).toEqual(['ReadWriteMany']),
  );
});

// Last, since it changes the CRD.
test("a CRD that drops a template's metadata is named as the cause", async () => {
  const path =
    '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/nodeSets/items/properties/storage/items' +
    '/properties/volumeClaimTemplate/properties/metadata/x-kubernetes-preserve-unknown-fields';
  await cluster.kubectl(
    'patch',
    'crd',
    'nuxeos.appzygy.net',
    '--type=json',
    '-p',
    JSON.stringify([{ op: 'remove', path }]),
  );
  const site = new Site(cluster.api, await cluster.namespace());
  const manifest = { metadata: site.ref, spec: { nodeSets: [{ storage: [data()] }] } };
  await eventually(
    async () => !JSON.stringify((await cluster.api.dryRun.create(Nuxeo, manifest)).spec).includes('"name"'),
  );
  await cluster.api.create(Nuxeo, manifest);
  expect(await site.events('Invalid')).toEqual([
    expect.stringContaining('the CRD nuxeos.appzygy.net has dropped it'),
  ]);
});
