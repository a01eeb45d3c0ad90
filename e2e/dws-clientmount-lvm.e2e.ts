// The real bundle, with real LVM, xfs and gfs2, in an emulated machine. It has a control plane of its own, and needs
// neither the cluster of the other files nor root. The tests follow one machine, in order.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startCluster, startProxy } from '@stowage/testing';
import { readFile } from 'node:fs/promises';
import { NNF_LABELS, OWNED, reference, volume } from '../packages/dws-clientmount/test/fixtures.ts';
import { BIN, mounterToken } from '../packages/dws-clientmount/test/node/mounter.ts';
import { ClientMount, objectsOf } from '../packages/dws-clientmount/test/node/objects.ts';
import {
  FORWARDED,
  startEmulatedMachine,
  type EmulatedMachine,
} from '../tools/src/cluster/emulated/machine.ts';

const cluster = await startCluster({ crds: [ClientMount], controllerManager: false });
const node = await cluster.namespace('compute');
const proxy = await startProxy(cluster, await mounterToken(cluster, node));
const objects = objectsOf(cluster.api, node, { withinMs: 300_000 });

// lvmlockd needs a lock manager and a cluster, so its two steps are only logged.
const FURNISH = `mkdir /run/bin /run/lvm-config
printf '#!/bin/sh\\necho "$*" >> /run/lock-steps\\n' > /run/bin/vgchange; chmod +x /run/bin/vgchange
for group in a1-b2_0 a1-b2_0_1; do
  truncate -s 400M /run/$group; vgcreate -q $group "$(losetup --find --show /run/$group)"
done
for volume in '300m -n a1-b2_0/lv-0' '64m -n a1-b2_0_1/lv' '4m -n a1-b2_0/lv-2'; do lvcreate -q -Zn -Wn -L $volume; done
mkfs.xfs -q -K /dev/mapper/a1--b2_0-lv--0
mkfs.gfs2 -q -O -K -p lock_nolock -j 1 -J 8 /dev/mapper/a1--b2_0_1-lv
lvchange -q --activate n a1-b2_0 a1-b2_0_1
mount --bind -o ro /run/lvm-config /run/lvm-config`;

let machine: EmulatedMachine;
beforeAll(async () => {
  const kubeconfig = await readFile(proxy.kubeconfig, 'utf8');
  const [address, port] = /127\.0\.0\.1:(\d+)/.exec(kubeconfig)!;
  machine = await startEmulatedMachine(Number(port));
  await machine.sh(FURNISH);
  await machine.sh(`echo '${kubeconfig.replace(address, FORWARDED)}' > /run/kubeconfig
'${process.execPath}' '${BIN}' mount --kubeconfig /run/kubeconfig --node-name ${node} --mount-root /mnt/nnf \
  --state-dir /run/state --command-timeout 5m --check-interval 60m > /run/log 2>&1 &`);
});
afterAll(async () => {
  await machine?.stop();
  proxy.close();
  await cluster.stop();
});

const entry = (type: 'xfs' | 'gfs2' | 'none', index: number) =>
  volume(type, '', { mountPath: `/mnt/nnf/${type}`, ...reference(index), ...OWNED });
const lines = async (script: string) => (await machine.sh(script)).split('\n').filter(Boolean).sort();
const mounts = () => lines(`findmnt -rno TARGET,FSTYPE | sed -n 's,^/mnt/nnf/,,p'`);
const activeVolumes = () => lines('find /sys/devices/virtual/block -path "*/dm/name" -exec cat {} +');

test("xfs, gfs2 and a raw device are found by NNF's labels, mounted, and given to the user", async () => {
  await objects.mounted('job', [entry('xfs', 0), entry('gfs2', 1), entry('none', 2)], NNF_LABELS);
  expect(await mounts()).toEqual(['gfs2 gfs2', 'none devtmpfs', 'xfs xfs']);
  expect(await lines('stat -c %u:%g /mnt/nnf/*')).toEqual(Array(3).fill('1000:3000000000'));
  await machine.sh(`cd /mnt/nnf; for file in xfs/file gfs2/file none; do
    echo "in $file" | setpriv --reuid=1000 --regid=1000 --clear-groups dd of=$file conv=fsync; done`);
});

test('a raw device that is open is not called unmounted until LVM has let it go', async () => {
  const user = await machine.sh('sleep 3600 < /dev/mapper/a1--b2_0-lv--2 > /dev/null 2>&1 & echo $!');
  await objects.edit('job', { desiredState: 'unmounted' });
  const status = await objects.fails('job', 'Logical volume a1-b2_0/lv-2 in use');
  expect(status.mounts.map(({ ready }) => ready)).toEqual([true, true, false]);
  expect([await mounts(), await activeVolumes()]).toEqual([[], ['a1--b2_0-lv--2']]);
  expect(await machine.sh('stat -Lc %u /dev/mapper/a1--b2_0-lv--2')).toBe('0');

  await machine.sh(`kill ${user}`);
  await objects.turn('job', 'unmounted');
  expect(await activeVolumes()).toEqual([]);
});

test('what was written is there after mounting again', async () => {
  await objects.turn('job', 'mounted');
  const read = await lines('cd /mnt/nnf; head -qn 1 xfs/file gfs2/file none');
  expect(read).toEqual(['in gfs2/file', 'in none', 'in xfs/file']);
});

test('deleting leaves no mount, active volume, lock or record', async () => {
  await objects.deleted('job');
  const files = await lines('find /mnt/nnf /run/state/records -mindepth 1');
  expect([await mounts(), await activeVolumes(), files]).toEqual([[], [], []]);
  expect(await lines('uniq /run/lock-steps')).toEqual(
    ['start', 'start', 'stop', 'stop'].map((step) => `--lock-${step} a1-b2_0_1`),
  );
});

test('a volume that is withdrawn while active leaves no device behind', async () => {
  await objects.mounted('job', [entry('none', 2)], NNF_LABELS);
  await machine.sh('dd if=/dev/zero of="$(losetup -nO NAME -j /run/a1-b2_0)" bs=1M count=1 conv=fsync');
  await objects.deleted('job');
  expect(await activeVolumes()).toEqual([]);
});
