// Moves of claims whose pods run. Only the tests of PostgreSQL and of a lost node use node-b, which they disturb.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment, PersistentVolumeClaim } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { copiersIn } from './copiers.ts';
import { addDevice } from './devices.ts';
import { loseNode } from './lost-node.ts';
import { expectResult, movesOf, removeWithVolumes } from './plugin.ts';
import { startPostgres } from './postgres.ts';
import { api, isPrivateCluster, kubectl } from './support.ts';
import { addClass, PATIENCE, workloadsIn } from './workloads.ts';
import { writerIn } from './writer.ts';

const LATE = { volumeBindingMode: 'WaitForFirstConsumer' };
const STATIC = { ...LATE, provisioner: 'kubernetes.io/no-provisioner' };
const CLASSES = { 'live-slow': LATE, 'live-fast': LATE, 'live-disk': STATIC, 'live-ssd': STATIC };
const on = (node: string) => ({ nodeSelector: { 'kubernetes.io/hostname': node } });
const MOVED = { status: 0, outcome: 'Moved', live: true };
const RETURNED = { status: 1, outcome: 'Returned' };

const namespaces: string[] = [];

async function siteIn(namespace: string, claimName = 'data') {
  await kubectl('create', 'namespace', namespace);
  namespaces.push(namespace);
  const workloads = workloadsIn(namespace);
  return {
    namespace,
    ...workloads,
    ...movesOf(namespace, claimName),
    copiers: copiersIn(namespace),
    isLocked: async () => (await workloads.claim(claimName)).metadata.deletionTimestamp !== undefined,
    volumeName: async () => (await workloads.volumeOf(claimName)).metadata.name,
  };
}

/** A writer on a local volume. Unless it is `pinned`, only that volume ties it to the node. */
async function writingSiteIn(namespace: string, { size = '300Mi', node = 'node-a', pinned = true } = {}) {
  const site = await siteIn(namespace);
  await site.addClaim('data', 'live-slow', size, { node });
  const writer = writerIn(namespace, pinned ? on(node) : {});
  await writer.deploy();
  const identity = async () => {
    const { metadata, spec } = await site.claim('data');
    return [metadata.uid, metadata.deletionTimestamp, spec!.volumeName, (await writer.pod()).metadata.uid];
  };
  const before = await identity();
  /** The very same claim and pod are there. */
  const expectUntouched = async () => expect(await identity()).toEqual(before);
  return { ...site, writer, expectUntouched, old: await site.volumeName() };
}

// kind has one node, volumes that are never full, and processes out of our reach.
(isPrivateCluster ? describe : describe.skip)('a live move', () => {
  beforeAll(async () => {
    for (const [name, more] of Object.entries(CLASSES)) await addClass(name, { topology: 'node' }, more);
  });

  afterAll(async () => {
    await removeWithVolumes(namespaces);
    await kubectl('delete', 'storageclass', ...Object.keys(CLASSES));
  });

  test.concurrent(
    'keeps every transaction of PostgreSQL, to another class and then off a cordoned node',
    async () => {
      const site = await siteIn('live-postgres');
      await site.addClaim('data', 'live-slow', '500Mi', { node: 'node-b' });
      const postgres = await startPostgres(site.namespace);
      const load = postgres.load();
      try {
        await load.goesOn();
        expectResult(await site.start('--to-class=live-fast', '--evict').ended, MOVED);
        await load.goesOn();
        expect((await site.volumeOf('data')).spec!.storageClassName).toBe('live-fast');
        expect((await postgres.pod()).spec!.nodeName).toBe('node-b');

        await kubectl('cordon', 'node-b');
        expectResult(await site.start('--to-node=node-a', '--evict').ended, MOVED);
        await load.goesOn();
        expect((await postgres.pod()).spec!.nodeName).toBe('node-a');
      } finally {
        await kubectl('uncordon', 'node-b');
        await load.stop();
      }

      const stored = new Set(await postgres.query('SELECT trim(filler) FROM pgbench_history'));
      expect(load.acknowledged.filter((name) => !stored.has(name))).toEqual([]);
      expect(
        await postgres.query(
          'SELECT sum(abalance) - (SELECT sum(delta) FROM pgbench_history), count(*) FROM pgbench_accounts',
        ),
      ).toEqual(['0|100000']);
      expect(await postgres.amcheck()).toBe('');
    },
  );

  test.concurrent('goes on after its copiers and the command are killed before the lock', async () => {
    const { copiers, writer, ...site } = await writingSiteIn('live-before');
    const move = site.start('--to-class=live-fast', '--bandwidth=3Mi');
    const replace = async (end: () => Promise<unknown>) => {
      const { uid } = (await copiers.pod('sender')).metadata;
      await end();
      await move.until(async () => (await copiers.pod('sender')).metadata.uid !== uid);
      await move.until(copiers.isCaughtUp);
    };
    await move.until(copiers.isInBulk);
    await replace(() => copiers.kill('receiver'));
    await replace(async () =>
      kubectl('delete', 'pod', '-n', site.namespace, (await copiers.pod('sender')).metadata.name),
    );
    await move.kill('SIGKILL');
    await site.expectUntouched();
    expect(await site.status()).toMatch(/\bdata\b/);

    const result = await site.start('--to-class=live-fast', '--evict').ended;
    expectResult(result, { ...MOVED, oldVolume: site.old, volume: await site.volumeName() });
    expect(result.volume).not.toBe(site.old);
    await writer.expectWhole();
    await eventually(async () => expect(await copiers.all()).toEqual([]));
  });

  test.concurrent('after the lock goes back if its copier is killed, and on if the command is', async () => {
    const { copiers, writer, ...site } = await writingSiteIn('live-after');
    const evictUntilLocked = async () => {
      const release = await writer.linger();
      const move = site.start('--to-class=live-fast', '--evict');
      await move.until(site.isLocked);
      await move.until(async () =>
        (await site.pods({ app: 'writer' })).some(({ metadata }) => metadata.deletionTimestamp),
      );
      return { move, release };
    };

    const first = await evictUntilLocked();
    await copiers.kill('sender');
    await first.release();
    expectResult(await first.move.ended, RETURNED);
    expect(await site.volumeName()).toBe(site.old);
    await writer.expectWhole();

    const second = await evictUntilLocked();
    await second.move.kill('SIGKILL');
    await second.release();
    expectResult(await site.start('--to-class=live-fast', '--evict').ended, MOVED);
    expect(await site.volumeName()).not.toBe(site.old);
    await writer.expectWhole();
  });

  test.concurrent('goes back when the new volume fills up, and the workload never notices', async () => {
    const { copiers, writer, ...site } = await writingSiteIn('live-full', { size: '1Gi' });
    const move = site.start('--size=300Mi');
    await move.until(copiers.isCaughtUp);
    await writer.sh('for i in $(seq 25); do cat /data/blob; done >/data/large');
    expectResult(await move.ended, { ...RETURNED, reason: expect.stringMatching(/no space left/i) });
    await site.expectUntouched();
    await writer.expectWhole();
    expect(await api.list(PersistentVolumeClaim, { namespace: site.namespace })).toHaveLength(1);
  });

  test.concurrent('copies a block volume, with what its pod wrote last', async () => {
    const { namespace, ...site } = await siteIn('live-block');
    const devices = [
      await addDevice('live-disk', 'live-disk', 'node-a'),
      await addDevice('live-ssd', 'live-ssd', 'node-a'),
    ];
    try {
      await site.addClaim('data', 'live-disk', '32Mi', { volumeMode: 'Block' });
      const labels = { app: 'raw' };
      const script = `trap 'printf farewell | dd of=/dev/data bs=1M seek=31 conv=fsync; exit' TERM; sleep 3600 & wait`;
      const volumeDevices = [{ name: 'data', devicePath: '/dev/data' }];
      const spec = {
        containers: [{ name: 'raw', image: BUSYBOX, command: ['sh', '-c', script], volumeDevices }],
        volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
      };
      await api.create(Deployment, {
        metadata: { namespace, name: 'raw' },
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
      });
      const sh = async (command: string) =>
        kubectl(
          'exec',
          '-n',
          namespace,
          (await site.readyPod(labels)).metadata.name,
          '--',
          'sh',
          '-ec',
          command,
        );
      const SUM = 'head -c 32505856 /dev/data | md5sum';
      const sum = await sh(`dd if=/dev/urandom of=/dev/data bs=1M count=20 conv=fsync; ${SUM}`);

      expectResult(await site.start('--to-class=live-ssd', '--evict').ended, {
        ...MOVED,
        volume: 'live-ssd',
      });
      expect(await sh(`${SUM}; dd if=/dev/data bs=1M skip=31 | head -c 8`)).toBe(`${sum}farewell`);
    } finally {
      // The kubelet holds a device until its pods are gone.
      await kubectl('delete', 'deployment,pod,pvc', '--all', '-n', namespace, '--timeout=2m');
      for (const device of devices) await device.remove();
    }
  });

  test('goes back when the node of either volume is lost, and leaves claim and pod as they were', async () => {
    const startBetween = async (node: string, other: string) => {
      const site = await writingSiteIn(`live-from-${node}`, { node, pinned: false });
      const move = site.start(`--to-node=${other}`, '--evict', '--bandwidth=200Ki');
      await move.until(site.copiers.isInBulk);
      return { ...site, move };
    };
    const sites = await Promise.all([startBetween('node-a', 'node-b'), startBetween('node-b', 'node-a')]);
    const bringBack = await loseNode('node-b');
    try {
      for (const { move } of sites)
        expectResult(await move.ended, { ...RETURNED, reason: expect.stringContaining('node-b') });
    } finally {
      await bringBack();
    }
    for (const { copiers, writer, expectUntouched } of sites) {
      await expectUntouched();
      await writer.expectWhole();
      await eventually(async () => expect(await copiers.all()).toEqual([]), PATIENCE);
    }
  });
});
