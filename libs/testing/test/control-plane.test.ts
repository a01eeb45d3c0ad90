import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolume, PersistentVolumeClaim, StorageClass, type Ref } from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, startCluster, startProvisioner } from '@stowage/testing';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';

const cluster = await startCluster();
afterAll(() => cluster.stop());
await startProvisioner(cluster);
const { api } = cluster;

function processesNaming(text: string) {
  const commandOf = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  return readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && commandOf(pid).includes(text));
}

test.each(['SIGKILL', 'Ctrl-C', 'an uncaught error'])(
  'nothing of a cluster is left after %s',
  async (end) => {
    const owner = spawn(
      process.execPath,
      ['--import=tsx', '--conditions=@stowage/source', 'libs/testing/test/fixtures/owner.ts'],
      {
        detached: true,
        stdio: ['pipe', 'pipe', 'ignore'],
      },
    );
    const folder = String(await once(owner.stdout, 'data')).trim();
    expect(processesNaming(folder).length).toBeGreaterThanOrEqual(3);

    if (end === 'an uncaught error') owner.stdin.write('\n');
    // A terminal signals the whole foreground group.
    else process.kill(end === 'Ctrl-C' ? -owner.pid! : owner.pid!, end === 'Ctrl-C' ? 'SIGINT' : 'SIGKILL');
    await eventually(() => expect([processesNaming(folder), existsSync(folder)]).toEqual([[], false]));
  },
);

test('kubectl refuses to run once its cluster is gone, and tries no other address', async () => {
  const brief = await startCluster({ controllerManager: false });
  await brief.stop();
  // With its own address, so that even a failure of this test reaches nothing else.
  await expect(brief.kubectl('get', 'namespaces', `--server=${brief.admin.server}`)).rejects.toThrow(
    /no such file/,
  );
});

test('the servers listen on loopback only', () => {
  const sockets = processesNaming(cluster.folder).flatMap(
    (pid) =>
      execFileSync('ls', ['-l', `/proc/${pid}/fd`])
        .toString()
        .match(/(?<=socket:\[)\d+/g) ?? [],
  );
  const listening = ['tcp', 'tcp6']
    .filter((table) => existsSync(`/proc/net/${table}`))
    .flatMap((table) => readFileSync(`/proc/net/${table}`, 'utf8').split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((columns) => columns[3] === '0A' && sockets.includes(columns[9]!));
  expect(listening.map((columns) => columns[1]!.split(':')[0])).toEqual(Array(3).fill('0100007F'));
});

async function claim(name: string, storageClassName?: string) {
  const metadata = { namespace: 'default', name };
  const spec = {
    storageClassName,
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  };
  await api.create(PersistentVolumeClaim, { metadata, spec });
  return metadata;
}
const read = async (ref: Ref) => (await api.get(PersistentVolumeClaim, ref))!;
async function volumeOf(ref: Ref) {
  await eventually(async () => (await read(ref)).status?.phase === 'Bound');
  return (await api.get(PersistentVolume, { name: (await read(ref)).spec!.volumeName! }))!;
}

test('the provisioner gives a claim a folder, grows it in place, and removes it with the claim', async () => {
  const ref = await claim('plain');
  const { metadata, spec } = await volumeOf(ref);
  expect(existsSync(spec!.hostPath!.path)).toBe(true);

  await eventually(async () =>
    api.patch(PersistentVolumeClaim, await read(ref), {
      spec: { resources: { requests: { storage: '2Gi' } } },
    }),
  );
  await eventually(async () => expect((await read(ref)).status?.capacity).toEqual({ storage: '2Gi' }));
  expect(await volumeOf(ref)).toMatchObject({
    metadata: { uid: metadata.uid },
    spec: { capacity: { storage: '2Gi' } },
  });

  await eventually(async () => api.delete(PersistentVolumeClaim, await read(ref)));
  await eventually(async () =>
    expect([await api.get(PersistentVolume, metadata), existsSync(spec!.hostPath!.path)]).toEqual([
      undefined,
      false,
    ]),
  );
});

test('the provisioner waits for a first consumer, and keeps a retained folder', async () => {
  await api.create(StorageClass, {
    metadata: { name: 'late' },
    provisioner: LOCAL_PROVISIONER,
    reclaimPolicy: 'Retain',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  const ref = await claim('late', 'late');
  await volumeOf(await claim('later'));
  expect((await read(ref)).status?.phase).toBe('Pending');

  await cluster.kubectl('annotate', 'pvc', 'late', 'volume.kubernetes.io/selected-node=node-a');
  const { metadata, spec } = await volumeOf(ref);
  await cluster.kubectl('delete', 'pvc', 'late');
  await eventually(async () => (await api.get(PersistentVolume, metadata))?.status?.phase === 'Released');
  await volumeOf(await claim('last'));
  expect(existsSync(spec!.hostPath!.path)).toBe(true);
});
