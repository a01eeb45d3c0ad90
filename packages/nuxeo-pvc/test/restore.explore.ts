import { afterAll, expect, test } from '@jest/globals';
import { DELETE, provideStorage, RECREATE } from '@stowage/claims/test/site.ts';
import { PersistentVolume, PersistentVolumeClaim, type KubeObject } from '@stowage/reconcile';
import { explore, startCluster, type Invariant } from '@stowage/testing';
import { Nuxeo } from '../src/api.ts';
import { data, operator, Site } from './fixtures.ts';

// The binder looks at a claim that came back before its volume only at its next round.
const flags = { 'kube-controller-manager': { 'pvclaimbinder-sync-period': '100ms' } };
const cluster = await startCluster({ crds: [Nuxeo], flags });
afterAll(() => cluster.stop());
await provideStorage(cluster);

const isInFirstClass = (object: KubeObject) =>
  (object as PersistentVolumeClaim).spec?.storageClassName === 'local';

const invariants: Record<string, Invariant> = {
  'the new claim never gets the old volume': (world) =>
    world
      .list(PersistentVolumeClaim)
      .filter((claim) => !isInFirstClass(claim))
      .every(
        ({ spec }) =>
          !world
            .list(PersistentVolume)
            .some((volume) => volume.metadata.name === spec!.volumeName && isInFirstClass(volume)),
      ),
  'no volume is left to the policy Delete': (world) =>
    world
      .list(PersistentVolume)
      .every(
        ({ spec, status }) =>
          status?.phase !== 'Released' || spec!.persistentVolumeReclaimPolicy === 'Retain',
      ),
};

test.each([
  ["in Velero's order", []],
  ['with the volumes last', [PersistentVolumeClaim, Nuxeo, PersistentVolume]],
])(
  'a restore %s, at any write of a re-creation, deletes nothing and keeps the old volume',
  async (_, order) => {
    const site = new Site(cluster.api, await cluster.namespace());
    const policy = { ...RECREATE, ...DELETE };
    const wanted = [data('1Gi', { storageClassName: 'fast' })];
    const { passed, skipped } = await explore(cluster, {
      operator,
      observe: [Nuxeo, PersistentVolumeClaim, PersistentVolume],
      invariants,
      async steps({ until }) {
        site.until = until;
        await site.ask([data()], policy);
        await site.reports({ data: 'Bound' });
        await site.ask(wanted, policy);
        await site.reports({ data: 'Bound' });
      },
      faults: [],
      restore: {
        order,
        at: (write) => write.includes('persistentvolume'),
        // The Nuxeo had asked for another claim.
        mayDelete: (object, backup) =>
          object.kind === 'PersistentVolumeClaim' &&
          isInFirstClass(object) &&
          JSON.stringify(backup.get(Nuxeo, site.ref)!.spec).includes('fast'),
        async afterwards({ api, until }) {
          site.until = until;
          await site.ask(wanted, policy);
          await site.reports({ data: 'Bound' });
          await until(async () =>
            expect((await api.list(PersistentVolume)).filter(isInFirstClass)).toMatchObject([
              { spec: { claimRef: { name: 'parked:data' } }, status: { phase: 'Released' } },
            ]),
          );
        },
      },
    });
    expect(passed.length + skipped.length).toBeGreaterThan(4);
  },
);
