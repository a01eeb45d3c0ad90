import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { eventually, restore, startCluster, startProvisioner } from '@stowage/testing';
import { existsSync } from 'node:fs';
import { claimSpecFor, handOver, isParked, lastClaimOf, parkVolume } from '../src/core/volumes.ts';

const cluster = await startCluster();
afterAll(() => cluster.stop());
await startProvisioner(cluster);
const { api } = cluster;

const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const volume = async (name: string) => (await api.get(PersistentVolume, { name }))!;
const phaseIs = (name: string, phase: string) =>
  eventually(async () => expect((await volume(name)).status?.phase).toBe(phase));
const park = (name: string) => eventually(async () => parkVolume(api, await volume(name)));

async function bind(metadata: { namespace: string; name: string }) {
  await api.create(PersistentVolumeClaim, { metadata, spec });
  return eventually(async () => {
    const claim = (await api.get(PersistentVolumeClaim, metadata))!;
    expect(claim.status?.phase).toBe('Bound');
    return claim.spec!.volumeName!;
  });
}

test('a parked volume keeps its files, and no claim binds it, after a restore too', async () => {
  const ref = { namespace: await cluster.namespace(), name: 'data' };
  const name = await bind(ref);
  expect(isParked(await park(name))).toBe(false);
  await cluster.kubectl('delete', 'pvc', '-n', ref.namespace, ref.name);
  const parked = await park(name);
  expect([isParked(parked), lastClaimOf(parked)]).toEqual([true, ref]);
  await phaseIs(name, 'Released');

  await restore(cluster, { order: [PersistentVolume], only: ({ metadata }) => metadata.name === name });
  await phaseIs(name, 'Available');
  expect(await bind(ref)).not.toBe(name);
  const metadata = { namespace: ref.namespace, name: parked.spec!.claimRef!.name! };
  await expect(api.create(PersistentVolumeClaim, { metadata, spec })).rejects.toThrow('metadata.name');

  expect((await park(name)).spec?.claimRef).toEqual(parked.spec?.claimRef);
  await phaseIs(name, 'Released');
  const next = await api.create(PersistentVolumeClaim, {
    metadata: { ...ref, name: 'next' },
    spec: claimSpecFor(parked),
  });
  await eventually(async () => handOver(api, await volume(name), next));
  await phaseIs(name, 'Bound');
  expect(existsSync(parked.spec!.hostPath!.path)).toBe(true);
});

test.each([
  ['free', undefined],
  ['earlier', { namespace: 'stowage', name: 'parked', uid: '00000000-0000-0000-0000-000000000000' }],
])('a volume that never had a claim is retained as it is parked: %s', async (name, claimRef) => {
  const created = await api.create(PersistentVolume, {
    metadata: { name },
    spec: {
      ...{ claimRef, accessModes: spec.accessModes, capacity: spec.resources.requests },
      persistentVolumeReclaimPolicy: claimRef ? 'Retain' : 'Delete',
      csi: { driver: 'example.org', volumeHandle: name },
    },
  });
  expect(isParked(created)).toBe(false);
  const parked = await park(name);
  expect([isParked(parked), lastClaimOf(parked)]).toEqual([true, undefined]);
  await phaseIs(name, 'Released');
});
