import { afterAll, expect, test } from '@jest/globals';
import { Pod } from '@stowage/reconcile';
import { startCluster } from '@stowage/testing';
import { App, controllersFor, data } from './app.ts';
import {
  CONTENT,
  halfCopied,
  patiently,
  startKubelet,
  startWorkload,
  withData,
  WITHOUT_JOB_CONTROLLER,
} from './kubelet.ts';
import { addNode } from './pod-kubelet.ts';
import { EVICT, MIGRATE, provideStorage, Site } from './site.ts';

const cluster = await startCluster({ crds: [App], ...WITHOUT_JOB_CONTROLLER });
afterAll(() => cluster.stop());
const { api } = cluster;
await provideStorage(cluster);
await startKubelet(cluster);
await addNode(cluster);

const into = (storageClassName: string) => [data('1Gi', { storageClassName })];

/** An App with data and a running pod, under a controller of its own. */
async function stage(copier = {}) {
  const site = new Site(api, await cluster.namespace());
  const { namespace } = site.ref;
  const controllers = controllersFor({ namespace: await cluster.namespace(), live: true, ...copier });
  await cluster.run({ name: namespace, namespaces: [namespace], controllers });
  site.until = patiently;
  await site.ask(into('local'), MIGRATE);
  const old = await withData(api, { namespace, name: 'data' });
  const web = await startWorkload(api, namespace);
  const expectMoved = async () => {
    await site.reports({ data: 'Bound' });
    const volume = await site.volumeOf(await site.bound('data'));
    expect([volume!.spec!.storageClassName, volume!.metadata.annotations![CONTENT]]).toEqual([
      'fast',
      'whole',
    ]);
  };
  return { site, old, web, expectMoved };
}

test.concurrent('Migrate copies ahead, and evicts only once the owner says so', async () => {
  const { site, old, web, expectMoved } = await stage();
  await site.ask(into('fast'), MIGRATE);
  expect((await site.reports({ data: 'InUse' })).message).toMatch(/once these are gone: pod web$/);
  expect((await halfCopied(api, old)).sender.status!.containerStatuses![0]!.ready).toBe(true);
  await site.expectIntact(old);

  await site.ask(into('fast'), { ...MIGRATE, ...EVICT });
  await expectMoved();
  expect(await api.get(Pod, web.metadata)).toBeUndefined();
});

test.concurrent(
  'a copy that fails ahead leaves the claim and its pod alone, and is not tried again',
  async () => {
    const { site, old, web } = await stage();
    await site.ask(into('cramped'), { ...MIGRATE, ...EVICT });
    expect((await site.reports({ data: 'MigrationFailed' })).message).toContain('No space left on device');
    await site.expectIntact(old);
    expect((await api.get(Pod, web.metadata))!.metadata).toEqual(web.metadata);
  },
);

test.concurrent(
  "where the claim's namespace admits no copier, the move is offline, and says why",
  async () => {
    const { site, web, expectMoved } = await stage();
    await cluster.kubectl(
      'label',
      'namespace',
      site.ref.namespace,
      'pod-security.kubernetes.io/enforce=restricted',
    );
    await site.ask(into('fast'), MIGRATE);
    expect((await site.reports({ data: 'InUse' })).message).toMatch(/not copied ahead, since .*PodSecurity/);
    await api.delete(Pod, web);
    await expectMoved();
  },
);

test.concurrent("with the first release's image, it goes on by a Job in the copier's namespace", async () => {
  const { site, web, expectMoved } = await stage({ image: 'docker.io/library/debian:12.11-slim' });
  await site.ask(into('fast'), MIGRATE);
  expect((await site.reports({ data: 'InUse' })).message).toContain('by Job');
  await api.delete(Pod, web);
  await expectMoved();
});
