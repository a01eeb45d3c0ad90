import { afterAll, describe, expect, test } from '@jest/globals';
import {
  conditionOf,
  Event,
  isTerminating,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
  type Ref,
} from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, startCluster, startProvisioner } from '@stowage/testing';
import { existsSync } from 'node:fs';
import { crds, UserVolumePool, UserVolumeReceipt, UserVolumeRequest } from '../src/api.ts';
import { FIRST_VOLUME, homeAnnotations } from '../src/core/keys.ts';
import { actorsOn, operator, template } from './fixtures.ts';

const cluster = await startCluster({ crds });
afterAll(() => cluster.stop());
await startProvisioner(cluster);
await cluster.run(operator);

const { api } = cluster;
const { ask, claim, createPool, edit, gone, parked, parkedHome } = actorsOn(api);
const { receiptOf, remove, runPod, served, told, volume, volumesOf } = actorsOn(api);

await api.create(StorageClass, { metadata: { name: 'fixed' }, provisioner: LOCAL_PROVISIONER });
await api.create(StorageClass, {
  metadata: { name: 'late' },
  provisioner: LOCAL_PROVISIONER,
  volumeBindingMode: 'WaitForFirstConsumer',
});
const late = { claimTemplate: { ...template, storageClassName: 'late' } };

/** A pool and two namespaces of the test's own, so that tests can run side by side. */
async function setUp(spec: Partial<UserVolumePool['spec']> = {}) {
  const [here, there] = [await cluster.namespace(), await cluster.namespace()];
  await createPool(here, spec);
  return {
    here,
    there,
    pool: { name: here },
    alpha: { pool: here, user: 'alpha' },
    beta: { pool: here, user: 'beta' },
  };
}

const PRE_RESIZE = 'volume.alpha.kubernetes.io/pre-resize-capacity';

/** A pool's spec, with a class of its own. */
async function classWith(parameters: Record<string, string>) {
  const name = await cluster.namespace();
  await api.create(StorageClass, {
    metadata: { name },
    provisioner: LOCAL_PROVISIONER,
    allowVolumeExpansion: true,
    parameters,
  });
  return { claimTemplate: { ...template, storageClassName: name } };
}

/** What the scheduler does for a claim that waits for its first pod. */
const schedule = (ref: Ref) =>
  edit(PersistentVolumeClaim, ref, {
    metadata: { annotations: { 'volume.kubernetes.io/selected-node': 'node' } },
  });

const capacity = async (ref: Ref) => (await claim(ref)).status?.capacity?.['storage'];

const warned = (namespace: string, reason: string) =>
  eventually(async () => (await api.list(Event, { namespace })).some((event) => event.reason === reason));

describe('a home', () => {
  test.concurrent('follows its user to another namespace, and never reaches another user', async () => {
    const { here, there, alpha, beta } = await setUp();
    const home = await parkedHome(here, alpha);
    expect(await served(await ask(here, beta))).not.toBe(home);
    const request = await ask(there, { ...alpha, claimName: 'files' });
    expect(await told(request, 'Ready')).toMatchObject({ claimName: 'files', volumeName: home });
    expect((await claim({ namespace: there, name: 'files' })).spec?.volumeName).toBe(home);
  });

  test.concurrent(
    'is retained and recorded at first use, after which no finalizer or owner is left',
    async () => {
      const { here, alpha } = await setUp();
      const request = await ask(here, alpha);
      const home = await served(request);
      const { metadata } = await claim(request);
      expect(metadata.finalizers).toEqual(['kubernetes.io/pvc-protection']);
      expect(metadata.ownerReferences).toBeUndefined();
      expect((await api.get(UserVolumeRequest, request))?.metadata.finalizers).toBeUndefined();
      expect(await volume(home)).toMatchObject({
        metadata: { annotations: { 'stowage.dev/pool': alpha.pool, 'stowage.dev/user': 'alpha' } },
        spec: { persistentVolumeReclaimPolicy: 'Retain', claimRef: { uid: metadata.uid } },
      });
    },
  );

  test.concurrent('is apart for names that look alike, and for one name in two pools', async () => {
    const { here, alpha } = await setUp();
    await createPool(`${here}-b`);
    const users = ['alpha', 'Alpha', 'b-c', 'Étudiant.1@example.org', 'a/b "c"\n', 'é'.repeat(255)];
    const owners = [
      ...users.map((user) => ({ ...alpha, user })),
      { pool: `${here}-b`, user: 'c' },
      { pool: `${here}-b`, user: 'alpha' },
    ];
    const requests = await Promise.all(owners.map((owner, i) => ask(here, owner, `home-${i}`)));
    expect(new Set(await Promise.all(requests.map(served))).size).toBe(owners.length);
  });

  test.concurrent('shows its zone in kubectl get', async () => {
    const { here, alpha } = await setUp();
    const request = await ask(here, alpha);
    const name = await served(request);
    await edit(
      PersistentVolume,
      { name },
      { metadata: { labels: { 'topology.kubernetes.io/zone': 'north' } } },
    );
    await eventually(async () =>
      expect(await cluster.kubectl('get', 'uservolumerequests', '--namespace', here)).toMatch(
        new RegExp(
          `POOL +USER +CLAIM +VOLUME +ZONE +READY +REASON.*\\nhome +${here} +alpha +home +${name} +north +True`,
        ),
      ),
    );
  });

  test.concurrent('is shared by the requests for one claim, until the last one ends', async () => {
    const { here, there, alpha } = await setUp();
    const first = await ask(here, alpha);
    const second = await ask(here, { ...alpha, claimName: 'home' }, 'second');
    const { claimUID, volumeName } = await told(second, 'Ready');
    await remove(UserVolumeRequest, first);
    const other = await ask(there, alpha);
    await told(other, 'HeldElsewhere', `${here}/home, held by UserVolumeRequest second`);
    expect(await told(second, 'Ready')).toMatchObject({ claimUID, volumeName });
    await remove(UserVolumeRequest, second);
    expect(await served(other)).toBe(volumeName);
  });

  test.concurrent('is made once for a new user who asks in two namespaces at once', async () => {
    const { here, there, alpha } = await setUp();
    const requests = await Promise.all([ask(here, alpha), ask(there, alpha)]);
    await eventually(async () => {
      const all = await Promise.all(requests.map((request) => api.get(UserVolumeRequest, request)));
      expect(all.map((request) => conditionOf(request, 'Ready')?.reason).sort()).toEqual([
        'HeldElsewhere',
        'Ready',
      ]);
    });
    expect((await Promise.all(requests.map(claim))).filter(Boolean)).toHaveLength(1);
  });

  test.concurrent('stays for a scheduled pod, which is named, but not for an unscheduled one', async () => {
    const { here, there, alpha } = await setUp();
    const request = await ask(here, alpha);
    const home = await served(request);
    await runPod(request, 'pending');
    const pod = await runPod(request, 'desktop', 'node');
    await remove(UserVolumeRequest, request);
    const next = await ask(there, alpha);
    await told(next, 'HeldElsewhere', 'held by Pod desktop');
    expect(isTerminating(await claim(request))).toBe(false);
    await remove(Pod, pod.metadata);
    expect(await served(next)).toBe(home);
  });

  test.concurrent('comes back in a new claim when someone deletes its claim', async () => {
    const { here, alpha } = await setUp();
    const request = await ask(here, alpha);
    const before = await told(request, 'Ready');
    const pod = await runPod(request, 'desktop', 'node');
    await remove(PersistentVolumeClaim, request);
    await told(request, 'ClaimEnding', 'Pod desktop');
    await remove(Pod, pod.metadata);
    const after = await told(request, 'Ready');
    expect(after.volumeName).toBe(before.volumeName);
    expect(after.claimUID).not.toBe(before.claimUID);
  });

  test.concurrent('outlives its namespace and its pool, and a re-created pool finds it', async () => {
    const { here, pool, alpha } = await setUp();
    const home = await served(await ask(here, alpha));
    await remove(UserVolumePool, pool);
    await remove(Namespace, { name: here });
    await gone(Namespace, { name: here });
    await parked(home);
    await api.create(Namespace, { metadata: { name: here } });
    const request = await ask(here, alpha);
    await told(request, 'PoolNotFound');
    await createPool(pool.name);
    expect(await served(request)).toBe(home);
  });

  test.concurrent('stays with its holder while the pool is missing, and is given up without it', async () => {
    const { here, pool, alpha } = await setUp();
    const request = await ask(here, alpha);
    const { claimUID, volumeName } = await told(request, 'Ready');
    await remove(UserVolumePool, pool);
    expect(await told(request, 'PoolNotFound')).toMatchObject({ claimUID });
    expect(isTerminating(await claim(request))).toBe(false);
    await remove(UserVolumeRequest, request);
    await parked(volumeName!);
  });

  test.concurrent('keeps its idle claim under retainClaims, until its user asks elsewhere', async () => {
    const { here, there, alpha } = await setUp({ retainClaims: true });
    const request = await ask(here, alpha);
    const { claimUID, volumeName } = await told(request, 'Ready');
    await remove(UserVolumeRequest, request);
    // A refused request shows that a pass has run, and moves nothing.
    await told(await ask(there, { ...alpha, size: '10GB' }, 'refused'), 'InvalidSize');
    expect(await told(await ask(here, alpha), 'Ready')).toMatchObject({ claimUID });
    await remove(UserVolumeRequest, request);
    expect(await served(await ask(there, alpha))).toBe(volumeName);
  });

  test.concurrent("enters only the pool's namespaces, and leaves one that stops matching", async () => {
    const { here, alpha } = await setUp({
      namespaceSelector: { matchLabels: { homes: 'yes' } },
      retainClaims: true,
    });
    const request = await ask(here, alpha);
    await told(request, 'NamespaceNotAllowed', 'spec.namespaceSelector');
    expect(await claim(request)).toBeUndefined();
    await edit(Namespace, { name: here }, { metadata: { labels: { homes: 'yes' } } });
    const home = await served(request);
    await edit(Namespace, { name: here }, { metadata: { labels: { homes: null } } });
    await parked(home);
  });
});

describe('a first claim that waits for its pod', () => {
  test.concurrent(
    'is offered before it binds, follows a new template, and survives the request that made it',
    async () => {
      const { here, pool, alpha } = await setUp({
        claimTemplate: { ...late.claimTemplate, selector: { matchLabels: { disk: 'old' } } },
      });
      const first = await ask(here, alpha);
      const { claimName } = await told(first, 'Binding');
      expect(claimName).toBe('home');
      await edit(UserVolumePool, pool, { spec: { claimTemplate: { selector: null } } });
      const claimUID = await eventually(async () => {
        const { metadata, spec } = await claim(first);
        return spec!.selector === undefined && metadata.uid;
      });
      const second = await ask(here, { ...alpha, claimName }, 'second');
      await told(second, 'Binding');
      await remove(UserVolumeRequest, first);
      await gone(UserVolumeRequest, first);
      await schedule(first);
      expect(await told(second, 'Ready')).toMatchObject({ claimUID });
    },
  );

  test.concurrent('goes with its request, which waits for no pod', async () => {
    const { here, alpha } = await setUp(late);
    const request = await ask(here, alpha);
    await told(request, 'Binding');
    expect((await claim(request)).metadata.finalizers).toContain(FIRST_VOLUME);
    const pod = await runPod(request, 'desktop', 'node');
    await remove(UserVolumeRequest, request);
    await gone(UserVolumeRequest, request);
    await remove(Pod, pod.metadata);
    await gone(PersistentVolumeClaim, request);
  });
});

describe('size', () => {
  test.concurrent('grows for a larger request or template, and never shrinks', async () => {
    const { here, there, pool, alpha } = await setUp();
    const home = await parkedHome(here, alpha);
    const larger = await ask(there, { ...alpha, size: '2Gi' });
    expect(await served(larger)).toBe(home);
    expect(await capacity(larger)).toBe('2Gi');
    await served(await ask(there, { ...alpha, claimName: 'home' }, 'default'));
    await edit(UserVolumePool, pool, {
      spec: { claimTemplate: { resources: { requests: { storage: '3Gi' } } } },
    });
    await eventually(async () => expect(await capacity(larger)).toBe('3Gi'));
    await served(await ask(there, { ...alpha, claimName: 'home', size: 1024 }, 'smaller'));
    expect((await claim(larger)).spec?.resources?.requests).toEqual({ storage: '3Gi' });
  });

  test.concurrent('a template that no longer fits locks nobody out', async () => {
    const { here, pool, alpha } = await setUp({ claimTemplate: { ...template, storageClassName: 'fixed' } });
    const home = await parkedHome(here, alpha);
    const resources = { requests: { storage: '5Gi' } };
    await edit(UserVolumePool, pool, {
      spec: { claimTemplate: { storageClassName: 'local', accessModes: ['ReadWriteMany'], resources } },
    });
    expect(await served(await ask(here, alpha))).toBe(home);
    const larger = await ask(here, { ...alpha, claimName: 'home', size: '2Gi' }, 'larger');
    await told(larger, 'CannotGrow', 'has 1Gi and spec.size is 2Gi');
  });

  test.concurrent('is bounded without a maxSize, but not below what the home has', async () => {
    const { here, pool, alpha } = await setUp();
    await told(
      await ask(here, { ...alpha, size: '11Gi' }, 'excess'),
      'InvalidSize',
      "10 times the template's 1Gi",
    );
    const request = await ask(here, { ...alpha, size: '10Gi' });
    const home = await served(request);
    await remove(UserVolumeRequest, request);
    await parked(home);
    await edit(UserVolumePool, pool, { spec: { maxSize: '1Gi' } });
    expect(await served(await ask(here, { ...alpha, size: '10Gi' }))).toBe(home);
  });

  test.concurrent('costs a returning user what it did before, though the volume is larger', async () => {
    const { here, alpha } = await setUp(await classWith({ minSize: '50Gi' }));
    await cluster.kubectl('create', 'quota', 'storage', '-n', here, '--hard=requests.storage=20Gi');
    await cluster.kubectl('wait', 'quota/storage', '-n', here, '--for=jsonpath={.status.used}');
    const request = await ask(here, { ...alpha, size: '5Gi' });
    const home = await served(request);
    await remove(UserVolumeRequest, request);
    await parked(home);
    expect(await served(await ask(here, alpha))).toBe(home);
    expect([(await claim(request)).spec?.resources?.requests, await capacity(request)]).toEqual([
      { storage: '5Gi' },
      '50Gi',
    ]);
  });

  test.concurrent('goes on growing at the next mount, whether or not the resizer noted that', async () => {
    const { here, there, alpha } = await setUp(await classWith({ expansion: 'node' }));
    const name = await parkedHome(here, alpha);
    const larger = await ask(here, { ...alpha, size: '2Gi' });
    await eventually(async () => conditionOf(await claim(larger), 'FileSystemResizePending') !== undefined);
    await remove(UserVolumeRequest, larger);
    await parked(name);
    await edit(PersistentVolume, { name }, { metadata: { annotations: { [PRE_RESIZE]: null } } });

    const request = await ask(there, alpha);
    await served(request);
    expect([(await claim(request)).spec?.resources?.requests, await capacity(request)]).toEqual([
      { storage: '2Gi' },
      '1Gi',
    ]);
    await runPod(request, 'desktop', 'node');
    await eventually(async () => {
      expect(await capacity(request)).toBe('2Gi');
      expect(Object.keys((await volume(name)).metadata.annotations!).join()).not.toMatch(
        /pre-resize|growing/,
      );
    });
  });

  test.concurrent('a nonsensical or excessive one is named, delays nobody, and can be deleted', async () => {
    const { here, alpha } = await setUp({ maxSize: '2Gi' });
    const nonsense = await ask(here, { ...alpha, size: '10GB' }, 'nonsense');
    const excess = await ask(here, { ...alpha, size: '2049Mi' }, 'excess');
    await told(nonsense, 'InvalidSize', 'spec.size is "10GB"');
    await told(excess, 'InvalidSize', 'spec.maxSize of 2Gi');
    const most = await ask(here, { ...alpha, size: '2048Mi' });
    await served(most);
    expect(await capacity(most)).toBe('2Gi');
    await remove(UserVolumeRequest, nonsense);
    await gone(UserVolumeRequest, nonsense);
  });
});

describe('a class that gives two claims one folder', () => {
  test.concurrent.each([
    ['${pvc.namespace}/${pvc.name}', 'false'],
    ['${pvc.namespace}-${pvc.name}', 'true'],
  ])('%s: the second user gets no claim, until they choose another name', async (folder, csi) => {
    const { here, there, alpha, beta } = await setUp(await classWith({ folder, csi }));
    const home = await parkedHome(here, alpha);
    const request = await ask(here, beta);
    await told(request, 'StorageShared', home);
    expect([await claim(request), await volumesOf(beta)]).toEqual([undefined, []]);
    await served(await ask(there, beta));
    await remove(UserVolumeRequest, request);
    expect(await served(await ask(here, alpha))).toBe(home);
  });

  test.concurrent('is not one whose share merely has a volume of its own', async () => {
    const { claimTemplate } = await classWith({ 'csi.storage.k8s.io/share': '/export' });
    const { here, alpha } = await setUp({ claimTemplate });
    await api.create(PersistentVolume, {
      metadata: { name: here },
      spec: {
        storageClassName: claimTemplate.storageClassName,
        accessModes: ['ReadOnlyMany'],
        capacity: { storage: '1Gi' },
        hostPath: { path: `${cluster.folder}/export` },
      },
    });
    expect(await served(await ask(here, alpha))).not.toBe(here);
  });

  test.concurrent('unforeseeably: the claim goes at once, and the files and their user stay', async () => {
    const { here, there, pool, alpha, beta } = await setUp(await classWith({ folder: 'one-for-all' }));
    const home = await parkedHome(here, alpha);
    await edit(UserVolumePool, pool, { spec: await classWith({ folder: 'one-for-all' }) });
    const request = await ask(there, beta);
    await told(request, 'StorageShared', `same storage as volume ${home}`);
    await gone(PersistentVolumeClaim, request);
    await parked((await volumesOf(beta))[0]!);
    expect(await served(await ask(here, alpha))).toBe(home);
    expect(existsSync((await volume(home)).spec!.hostPath!.path)).toBe(true);
  });
});

describe('bad input', () => {
  test.concurrent('the server refuses a template that is larger than maxSize, in any spelling', async () => {
    const pool = (storage: string | number, maxSize: string | number) =>
      api.dryRun.create(UserVolumePool, {
        metadata: { name: 'sizes' },
        spec: {
          claimTemplate: { ...template, resources: { requests: { storage } } },
          namespaceSelector: {},
          maxSize,
        },
      });
    await expect(pool('30Gi', '20Gi')).rejects.toThrow(/spec.maxSize.*must be at least/);
    await expect(pool(1025, '1Ki')).rejects.toThrow('spec.maxSize');
    await expect(pool('1Gi', 1e9)).rejects.toThrow('spec.maxSize');
    await expect(pool('1Gi', '1024Mi')).resolves.toBeDefined();
  });

  test.concurrent(
    'an invalid template is reported on the pool and the request, and makes nothing',
    async () => {
      const { here, pool, alpha } = await setUp({ claimTemplate: { ...template, volumeName: 'shared' } });
      const request = await ask(here, alpha);
      await told(request, 'InvalidPool', 'spec.claimTemplate.volumeName');
      await eventually(async () =>
        expect(conditionOf(await api.get(UserVolumePool, pool), 'Stalled')?.message).toContain('volumeName'),
      );
      expect(await claim(request)).toBeUndefined();
      await edit(UserVolumePool, pool, { spec: { claimTemplate: { volumeName: null } } });
      await served(request);
    },
  );

  test.concurrent("a claim that the server refuses is reported in the server's words", async () => {
    const { here, alpha } = await setUp({ claimTemplate: { ...template, storageClassName: 'No Class' } });
    const request = await ask(here, alpha);
    await told(request, 'Error', 'spec.storageClassName');
    await remove(UserVolumeRequest, request);
    await gone(UserVolumeRequest, request);
  });

  test.concurrent(
    'the server refuses a changed user, an overlong one, and a pool with no selector',
    async () => {
      const { here, alpha } = await setUp();
      await ask(here, alpha);
      const patch = [
        'patch',
        'uservolumerequest/home',
        '-n',
        here,
        '--type=merge',
        '-p={"spec":{"user":"beta"}}',
      ];
      await expect(cluster.kubectl(...patch)).rejects.toThrow('spec is immutable');
      await expect(ask(here, { ...alpha, user: 'a'.repeat(256) }, 'long')).rejects.toThrow('spec.user');
      await expect(createPool('open', { namespaceSelector: undefined })).rejects.toThrow(
        'spec.namespaceSelector',
      );
    },
  );
});

describe('a claim that is not ours', () => {
  test.concurrent("is left alone when it has the name, be it a stranger's or another user's", async () => {
    const { here, there, alpha, beta } = await setUp();
    const stranger = await api.create(PersistentVolumeClaim, {
      metadata: { namespace: here, name: 'home' },
      spec: template,
    });
    const request = await ask(here, alpha);
    expect(await told(request, 'ClaimNameTaken', `${here}/home`)).not.toHaveProperty('claimName');
    const home = await served(await ask(there, alpha));
    await told(await ask(there, { ...beta, claimName: 'home' }, 'beta'), 'ClaimNameTaken');
    expect(await volumesOf(alpha)).toEqual([home]);
    expect(await volumesOf(beta)).toEqual([]);
    expect(isTerminating(await claim(stranger.metadata))).toBe(false);
  });

  test.concurrent('does not draw a parked home with forged marks', async () => {
    const { here, there, alpha } = await setUp();
    const home = await parkedHome(here, alpha);
    const { claimRef } = (await volume(home)).spec!;
    const forged = await api.create(PersistentVolumeClaim, {
      metadata: {
        namespace: there,
        name: 'home',
        annotations: homeAnnotations(alpha),
        finalizers: [FIRST_VOLUME],
      },
      spec: { ...template, volumeName: home },
    });
    // A refused request shows that a pass has run.
    await told(await ask(here, { ...alpha, size: '10GB' }, 'refused'), 'InvalidSize');
    expect((await volume(home)).spec?.claimRef).toEqual(claimRef);
    expect(await served(await ask(here, alpha))).toBe(home);
    await gone(PersistentVolumeClaim, forged.metadata);
  });

  test.concurrent("does not become a new user's home with forged marks", async () => {
    const { here, alpha } = await setUp();
    const { metadata } = await api.create(PersistentVolumeClaim, {
      metadata: { namespace: here, name: 'home' },
      spec: template,
    });
    await eventually(async () => expect((await claim(metadata)).status?.phase).toBe('Bound'));
    await edit(PersistentVolumeClaim, metadata, {
      metadata: { annotations: homeAnnotations(alpha), finalizers: [FIRST_VOLUME] },
    });
    await told(await ask(here, alpha), 'ClaimNameTaken');
    await warned(here, 'NotAHome');
    await served(await ask(here, alpha, 'other'));
    expect(await volumesOf(alpha)).not.toContain((await claim(metadata)).spec?.volumeName);
    await remove(PersistentVolumeClaim, metadata);
    await gone(PersistentVolumeClaim, metadata);
  });

  test.concurrent('keeps a home that it is bound to, which goes to nobody until it ends', async () => {
    const { here, there, alpha } = await setUp();
    const request = await ask(here, alpha);
    const home = await served(request);
    await edit(PersistentVolumeClaim, request, { metadata: { annotations: { 'stowage.dev/user': null } } });
    await told(request, 'ClaimNameTaken');
    await remove(UserVolumeRequest, request);
    const next = await ask(there, alpha);
    await told(next, 'VolumeTaken', `${here}/home`);
    expect(isTerminating(await claim(request))).toBe(false);
    await remove(PersistentVolumeClaim, request);
    expect(await served(next)).toBe(home);
  });
});

describe('a volume that someone has changed', () => {
  /** A class of its own, so that no other test's claim can take the volume while it is free. */
  const freeVolume = (name: string, annotations: Record<string, string>) =>
    api.create(PersistentVolume, {
      metadata: { name, annotations },
      spec: {
        storageClassName: name,
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '1Gi' },
        persistentVolumeReclaimPolicy: 'Delete',
        hostPath: { path: `${cluster.folder}/${name}` },
      },
    });

  test.concurrent('is retained again when its policy is set to Delete', async () => {
    const { here, alpha } = await setUp();
    const name = await served(await ask(here, alpha));
    await edit(PersistentVolume, { name }, { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
    await eventually(async () => (await volume(name)).spec?.persistentVolumeReclaimPolicy === 'Retain');
  });

  test.concurrent('has its receipt rebuilt', async () => {
    const { here, alpha } = await setUp();
    const home = await parkedHome(here, alpha);
    await remove(UserVolumeReceipt, (await receiptOf(alpha)).metadata);
    await eventually(async () =>
      expect((await receiptOf(alpha)).spec).toEqual({ ...alpha, volumeName: home }),
    );
  });

  test.concurrent(
    'blocks its user once it is lost, and is parked and served when it is restored',
    async () => {
      const { here, alpha } = await setUp();
      const name = await parkedHome(here, alpha);
      await remove(PersistentVolume, { name });
      const request = await ask(here, alpha);
      await told(request, 'VolumeLost', name);
      expect(await claim(request)).toBeUndefined();
      await remove(UserVolumeRequest, request);
      await freeVolume(name, homeAnnotations(alpha));
      await parked(name);
      expect(await served(await ask(here, alpha))).toBe(name);
    },
  );

  test.concurrent('lets a blocked user start again when their receipt is deleted', async () => {
    const { here, alpha } = await setUp();
    const request = await ask(here, alpha);
    const name = await served(request);
    await remove(PersistentVolume, { name });
    await edit(PersistentVolume, { name }, { metadata: { finalizers: null } });
    const { metadata } = await receiptOf(alpha);
    await told(request, 'VolumeLost', 'purge');
    await remove(UserVolumeReceipt, metadata);
    expect(await served(request)).not.toBe(name);
  });

  test.concurrent('is replaced under StartEmpty, with a warning and its name kept', async () => {
    const { here, alpha } = await setUp({ onVolumeLost: 'StartEmpty' });
    const name = await parkedHome(here, alpha);
    await remove(PersistentVolume, { name });
    const volumeName = await served(await ask(here, alpha));
    expect((await receiptOf(alpha)).spec).toEqual({ ...alpha, volumeName, formerVolumeNames: [name] });
    await warned(here, 'StartedEmpty');
  });

  test.concurrent('is not chosen over a twin that has the same record', async () => {
    const { here, alpha } = await setUp();
    const home = await parkedHome(here, alpha);
    await freeVolume(`${here}-twin`, homeAnnotations(alpha));
    await parked(`${here}-twin`);
    const request = await ask(here, alpha);
    await told(request, 'VolumeAmbiguous', `${here}-twin`);
    expect(await claim(request)).toBeUndefined();
    await edit(PersistentVolume, { name: `${here}-twin` }, { metadata: { annotations: null } });
    expect(await served(request)).toBe(home);
  });
});
