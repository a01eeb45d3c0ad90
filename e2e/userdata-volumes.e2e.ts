// Does what the README tells a platform to do: start the user's pod, and make it the owner of a request.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import {
  conditionOf,
  PersistentVolume,
  Pod,
  ServiceAccount,
  StorageClass,
  type Ref,
} from '@stowage/reconcile';
import { eventually, execute, LOCAL_PROVISIONER } from '@stowage/testing';
import { crds, UserVolumeReceipt } from '../packages/userdata-volumes/src/api.ts';
import { UserVolumePool, UserVolumeRequest } from '../packages/userdata-volumes/test/fixtures.ts';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { HELM_4 } from '../tools/src/toolsets.ts';
import { binOf } from '../tools/src/workspace.ts';
import { api, cluster, errorsLoggedIn, kubectl, restrictedNamespace } from './support.ts';

const PATIENCE = { withinMs: 180_000 };
const [SYSTEM, HERE, THERE] = ['homes-system', 'homes-here', 'homes-there'];
const POOLS = { 'homes-at-once': 'Immediate', 'homes-on-demand': 'WaitForFirstConsumer' };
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
  await kubectl('delete', 'storageclass', ...Object.keys(POOLS), '--ignore-not-found');
  await kubectl('delete', 'namespace', SYSTEM, HERE, THERE, '--ignore-not-found', '--timeout=3m');
});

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
    await api.create(StorageClass, {
      metadata: { name: pool },
      provisioner: LOCAL_PROVISIONER,
      volumeBindingMode,
    });
    const claimTemplate = {
      storageClassName: pool,
      accessModes: ['ReadWriteOnce' as const],
      resources: { requests: { storage: '300Mi' } },
    };
    await api.create(UserVolumePool, {
      metadata: { name: pool },
      spec: { claimTemplate, namespaceSelector: {} },
    });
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
