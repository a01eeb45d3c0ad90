import assert from 'node:assert/strict';
import { test } from 'node:test';
import { conditionOf, PersistentVolume, PersistentVolumeClaim } from 'stowage/reconcile';
import { eventually, explore, startCluster, startProvisioner } from 'stowage/testing';
import { Sandbox, VolumeSnapshot } from '../src/api.ts';
import { sandboxes } from '../src/controller.ts';

const cluster = await startCluster({ crds: [Sandbox, VolumeSnapshot] });
await startProvisioner(cluster);

const operator = { name: 'sandbox-operator', controllers: [sandboxes] };

await test('a sandbox waits for its snapshot and is as large, through a fault at every write', async () => {
  const namespace = await cluster.namespace();
  const trial = { namespace, name: 'trial' };
  const nightly = { namespace, name: 'nightly' };

  const { passed } = await explore(cluster, {
    operator: () => operator,
    observe: [Sandbox, VolumeSnapshot, PersistentVolumeClaim, PersistentVolume],
    invariants: {
      'no claim before its snapshot is ready': (world) =>
        !world.get(PersistentVolumeClaim, trial) ||
        world.get(VolumeSnapshot, nightly)?.status?.readyToUse === true,
    },
    async steps({ api, until }) {
      const reports = (reason: string) =>
        until(async () => conditionOf(await api.get(Sandbox, trial), 'Ready')?.reason === reason);

      const snapshot = await api.create(VolumeSnapshot, { metadata: nightly });
      await api.create(Sandbox, { metadata: trial, spec: { snapshotName: 'nightly', minSize: '500Mi' } });
      await reports('NoSnapshot');
      await api.setStatus(VolumeSnapshot, snapshot, { readyToUse: true, restoreSize: '2Gi' });
      await reports('Ready');
      assert.equal((await api.get(PersistentVolumeClaim, trial))?.status?.capacity?.['storage'], '2Gi');
    },
  });
  assert.ok(passed.includes('crash:2'));
});

await test('a size that makes no sense is reported with its field', async () => {
  await cluster.run(operator);
  const metadata = { namespace: await cluster.namespace(), name: 'typo' };
  await cluster.api.create(Sandbox, { metadata, spec: { snapshotName: 'nightly', minSize: '10GB' } });
  await eventually(async () => {
    const stalled = conditionOf(await cluster.api.get(Sandbox, metadata), 'Stalled');
    assert.match(stalled?.message ?? '', /^spec.minSize is "10GB"/);
  });
});

await cluster.stop();
