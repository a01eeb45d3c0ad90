// Does what the README tells a platform to do: start the user's pod, and make it the owner of a request.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { conditionOf, PersistentVolume, Pod, ServiceAccount, type Ref } from '@stowage/reconcile';
import { eventually, execute } from '@stowage/testing';
import { crds, UserVolumeReceipt } from '../packages/userdata-volumes/src/api.ts';
import { UserVolumePool, UserVolumeRequest } from '../packages/userdata-volumes/test/fixtures.ts';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { HELM_4 } from '../tools/src/toolsets.ts';
import { binOf } from '../tools/src/workspace.ts';
import { expectResult, startPlugin } from './plugin.ts';
import { api, cluster, errorsLoggedIn, kubectl, restrictedNamespace } from './support.ts';
import { addClass, PATIENCE } from './workloads.ts';

const [SYSTEM, HERE, THERE] = ['homes-system', 'homes-here', 'homes-there'];
const POOLS = { 'homes-at-once': 'Immediate', 'homes-on-demand': 'WaitForFirstConsumer' };
const [SLOW, FAST] = ['homes-slow', 'homes-fast'];
const USER = 'Étudiant.1@example.org';
const helm = await cluster.helm(HELM_4);

const stowage = (...args: string[]) =>
  execute(process.execPath, [binOf('userdata-volumes'), ...args, `--kubeconfig=${cluster.kubeconfig}`]);

beforeAll(async () => {
  await restrictedNamespace(SYSTEM);
  for (const namespace of [HERE, THERE]) await kubectl('create', 'namespace', namespace);
  await helm('dependency', 'build', 'charts/userdata-volumes');
  await helm('install', 'homes', 'charts/userdata-volumes', '-n', SYSTEM, '--wait');
  for (const namespace of [HERE, THERE])
    await eventually(
      async () => (await api.get(ServiceAccount, { namespace, name: 'default' })) !== undefined,
    );
});

afterAll(async () => {
  await kubectl('delete', 'namespace', HERE, THERE, '--wait=false');
  await helm('uninstall', 'homes', '-n', SYSTEM);
  await kubectl('delete', 'crd', ...crds.map(({ plural, group }) => `${plural}.${group}`), '--timeout=3m');
  await kubectl('delete', 'storageclass', ...Object.keys(POOLS), SLOW, FAST, '--ignore-not-found');
  await kubectl('delete', 'namespace', SYSTEM, HERE, THERE, '--ignore-not-found', '--timeout=3m');
});

/** With a class of the same name. */
async function addPool(name: string, volumeBindingMode: string) {
  await addClass(name, {}, { volumeBindingMode });
  const claimTemplate = {
    storageClassName: name,
    accessModes: ['ReadWriteOnce' as const],
    resources: { requests: { storage: '300Mi' } },
  };
  await api.create(UserVolumePool, { metadata: { name }, spec: { claimTemplate, namespaceSelector: {} } });
}

async function launch(pool: string, user: string, ref: Required<Ref>, script: string) {
  const { metadata } = await api.create(Pod, {
    metadata: ref,
    spec: {
      restartPolicy: 'Never',
      containers: [
        {
          name: 'shell',
          image: BUSYBOX,
          command: ['sh', '-ec', script],
          volumeMounts: [{ name: 'home', mountPath: '/home' }],
        },
      ],
      volumes: [{ name: 'home', persistentVolumeClaim: { claimName: ref.name } }],
    },
  });
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name: metadata.name, uid: metadata.uid }];
  await api.create(UserVolumeRequest, { metadata: { ...ref, ownerReferences }, spec: { pool, user } });
  return ref;
}

async function outputOf({ namespace, name }: Required<Ref>) {
  await eventually(
    async () => expect((await api.get(Pod, { namespace, name }))?.status?.phase).toBe('Succeeded'),
    PATIENCE,
  );
  return (await kubectl('logs', '-n', namespace, name)).trim();
}

const end = ({ namespace, name }: Required<Ref>) => kubectl('delete', 'pod', '-n', namespace, name);

test.concurrent.each(Object.entries(POOLS))(
  'in %s, whose class binds %s, a file follows its user to another namespace and reaches nobody else',
  async (pool, volumeBindingMode) => {
    await addPool(pool, volumeBindingMode);
    const [here, there] = [
      { namespace: HERE, name: pool },
      { namespace: THERE, name: pool },
    ];

    await outputOf(await launch(pool, USER, here, `echo ${pool} >/home/note`));
    await launch(pool, USER, there, 'cat /home/note');
    await eventually(async () =>
      expect(conditionOf(await api.get(UserVolumeRequest, there), 'Ready')?.message).toContain(`Pod ${pool}`),
    );
    await end(here);
    expect(await outputOf(there)).toBe(pool);

    // Under the very name that the first user's claim had.
    await launch(pool, 'another', here, 'cat /home/note 2>/dev/null || echo empty');
    expect(await outputOf(here)).toBe('empty');

    await Promise.all([end(here), end(there)]);
    const homes = (await api.list(UserVolumeReceipt)).filter(({ spec }) => spec.pool === pool);
    expect(homes).toHaveLength(2);
    for (const { spec } of homes) {
      const volume = () => api.get(PersistentVolume, { name: spec.volumeName });
      await eventually(async () => expect((await volume())?.status?.phase).toBe('Released'), PATIENCE);
      await stowage('purge', pool, spec.user, '--yes');
      expect(await volume()).toBeUndefined();
    }
    expect(await errorsLoggedIn(SYSTEM)).toEqual([]);
  },
);

test.concurrent(
  "a home in use moves with its pod's last words, though the eviction ends its request",
  async () => {
    await Promise.all([addPool(SLOW, 'WaitForFirstConsumer'), addClass(FAST)]);
    const [here, there] = [HERE, THERE].map((namespace) => ({ namespace, name: SLOW }));
    const script = "trap 'echo last >>/home/note; exit' TERM; echo first | tee /home/note; sleep 3600 & wait";
    await launch(SLOW, USER, here, script);
    await eventually(
      async () => expect(await kubectl('logs', '-n', HERE, SLOW)).toContain('first'),
      PATIENCE,
    );

    const moved = await startPlugin('homes', 'migrate', SLOW, `--to-class=${FAST}`, '--evict').ended;
    expectResult(moved, { status: 0, homes: [{ user: USER, outcome: 'Moved', live: true }] });
    expect(await outputOf(await launch(SLOW, USER, there, 'cat /home/note'))).toBe('first\nlast');
    const [{ volume, oldVolume }] = moved.homes;
    expect((await api.get(UserVolumeRequest, there))?.status?.volumeName).toBe(volume);

    await end(there);
    expectResult(await startPlugin('cleanup', oldVolume).ended, { status: 0 });
    await eventually(() => stowage('purge', SLOW, USER, '--yes'), PATIENCE);
  },
);
