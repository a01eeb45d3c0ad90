import { afterAll, describe, expect, test } from '@jest/globals';
import {
  can,
  ConfigMap,
  defineController,
  Job,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  ready,
  Secret,
  view,
} from '@stowage/reconcile';
import {
  eventually,
  explore,
  restore,
  startCluster,
  startProvisioner,
  type Scenario,
} from '@stowage/testing';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const cluster = await startCluster();
afterAll(() => cluster.stop());
await startProvisioner(cluster);
const { api } = cluster;

test('a volume comes back reserved by name alone, and its claim finds the same files', async () => {
  const ref = { namespace: await cluster.namespace(), name: 'data' };
  const bound = () =>
    eventually(async () => {
      const claim = (await api.get(PersistentVolumeClaim, ref))!;
      expect(claim.status?.phase).toBe('Bound');
      return claim;
    });
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await api.create(PersistentVolumeClaim, { metadata: ref, spec });
  const before = await bound();
  const volume = async () => (await api.get(PersistentVolume, { name: before.spec!.volumeName! }))!;
  const file = join((await volume()).spec!.hostPath!.path, 'ledger');
  await writeFile(file, 'kept');

  let midway;
  const look = async () => (midway = [await volume(), await api.get(PersistentVolumeClaim, ref)]);
  await restore(cluster, { order: [PersistentVolume, look, PersistentVolumeClaim] });

  const claimRef = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', ...ref };
  expect(midway).toEqual([
    expect.objectContaining({
      spec: expect.objectContaining({ claimRef, persistentVolumeReclaimPolicy: 'Delete' }),
    }),
    undefined,
  ]);
  const after = await bound();
  expect(after.metadata.uid).not.toBe(before.metadata.uid);
  expect((await volume()).spec?.claimRef?.uid).toBe(after.metadata.uid);
  expect(await readFile(file, 'utf8')).toBe('kept');
});

test('owners, nodes and what was being deleted are lost; finalizers, field managers and namesakes stay', async () => {
  const namespace = await cluster.namespace();
  const at = (name: string) => ({ namespace, name });
  const finalizers = ['example.org/hold'];
  const { uid } = (await api.create(Secret, { metadata: at('taken') })).metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Secret', name: 'taken', uid }];
  await api.apply(Secret, { metadata: { ...at('child'), finalizers, ownerReferences } });
  await api.delete(Secret, await api.create(Secret, { metadata: { ...at('going'), finalizers } }));
  const spec = { containers: [{ name: 'a', image: 'a' }], restartPolicy: 'Never' };
  await api.create(Pod, { metadata: at('pod'), spec: { ...spec, nodeName: 'a' } });
  await api.create(Job, { metadata: at('job'), spec: { suspend: true, template: { spec } } });

  await restore(cluster, {
    order: [() => api.create(Secret, { metadata: at('taken'), immutable: true }), Secret, Pod, Job],
    only: ({ metadata }) => metadata.namespace === namespace,
  });

  const secrets = await api.list(Secret, { namespace });
  expect(secrets).toMatchObject([
    { metadata: { name: 'child', finalizers, managedFields: [{ operation: 'Apply' }] } },
    { metadata: { name: 'taken' }, immutable: true },
  ]);
  expect(secrets[0]!.metadata.ownerReferences).toBeUndefined();
  expect((await api.get(Pod, at('pod')))!.spec).not.toHaveProperty('nodeName');
  expect(await api.get(Job, at('job'))).toBeDefined();
});

describe('the explorer', () => {
  const at = (name: string) => ({ namespace: 'default', name });
  const Orders = view(ConfigMap, { name: 'order' });

  /** Keeps a Secret for an order, and replaces one that was made for another. The bug is to tell that by the UID. */
  const keeper = (identity: 'uid' | 'name', rest: Partial<Scenario> = {}): Scenario => ({
    operator: () => ({
      name: 'subject',
      namespaces: ['default'],
      controllers: [
        defineController({
          for: Orders,
          watches: [Secret],
          access: [can(Secret, ['create', 'delete'])],
          async reconcile(order, context) {
            const labels = { for: order.metadata[identity] };
            const secret = context.cache.get(Secret, at('data'));
            if (!secret) await context.api.create(Secret, { metadata: { ...at('data'), labels } });
            else if (secret.metadata.labels?.['for'] !== labels.for) await context.api.delete(Secret, secret);
            return ready();
          },
        }),
      ],
    }),
    observe: [ConfigMap, Secret],
    async steps({ until }) {
      await api.create(ConfigMap, { metadata: at('order') });
      await until(async () => (await api.get(Secret, at('data'))) !== undefined);
    },
    faults: [],
    restore: {},
    ...rest,
  });

  test('catches a deletion that rests on a UID, unless it is excused', async () => {
    await expect(explore(cluster, keeper('uid'))).rejects.toThrow(
      /Deleted after the restore: Secret default\/data\n\n.*STOWAGE_REPLAY=restore:1/,
    );
    const excused = keeper('uid', { restore: { mayDelete: ({ kind }) => kind === 'Secret' } });
    expect((await explore(cluster, excused)).passed).toEqual(['restore:1']);
  });

  test('ends the steps at the restore, keeps to the order, and does not blame the loss on anyone', async () => {
    const seen: unknown[] = [];
    const look = async () =>
      void seen.push([await api.get(ConfigMap, at('order')), await api.get(Secret, at('data'))].map(Boolean));
    const scenario = keeper('name', {
      async steps({ until }) {
        await api.create(ConfigMap, { metadata: at('order') });
        await until(async () => (await api.get(Secret, at('data'))) !== undefined);
        await until(async () => api.delete(Secret, (await api.get(Secret, at('data')))!));
        await until(async () => (await api.get(Secret, at('data'))) !== undefined);
        seen.push('the last step');
      },
      invariants: {
        'the order stays': (now, then) => now.list(ConfigMap).length >= then.list(ConfigMap).length,
      },
      restore: { at: (_, i) => i === 0, order: [look, ConfigMap, look, 'controllers'], afterwards: look },
    });
    expect((await explore(cluster, scenario)).passed).toEqual(['restore:1']);
    expect(seen).toEqual(['the last step', [false, false], [true, false], [true, true]]);
  });

  test('holds a half-restored cluster to the invariants', async () => {
    const invariants: Scenario['invariants'] = {
      'no data without an order': (world) =>
        !world.get(Secret, at('data')) || !!world.get(ConfigMap, at('order')),
    };
    await expect(explore(cluster, keeper('name', { invariants }))).rejects.toThrow(
      /a restore from just after write 1.*\n.*broke when Secret default\/data was added/,
    );
  });
});
