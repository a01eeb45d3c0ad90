import { afterAll, beforeEach, describe, expect, test } from '@jest/globals';
import {
  addFinalizer,
  ConfigMap,
  ConflictError,
  connect,
  defineKind,
  Deployment,
  matchesLabels,
  NotServedError,
  Pod,
  removeFinalizer,
  Secret,
  Service,
  StorageClass,
  Type,
  type Manifest,
} from '@stowage/reconcile';
import { actionsOn, describeRequest, eventually, startCluster, startProxy } from '@stowage/testing';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { read, Widget } from './support.ts';

const cluster = await startCluster({ crds: [Widget], controllerManager: false });
const proxy = await startProxy(cluster);
afterAll(async () => {
  proxy.close();
  await cluster.stop();
});

const other = cluster.api;
const { edit, remove } = actionsOn(other);
const restarted = () => connect({ kubeconfig: proxy.kubeconfig });
const api = restarted();
let metadata: { namespace: string; name: string };
beforeEach(async () => {
  const namespace = await cluster.namespace();
  metadata = { namespace, name: namespace };
  proxy.requests.length = 0;
});

const writes = () => proxy.writes.map(({ verb }) => verb);
const dryRuns = () => proxy.requests.filter(({ query }) => query.has('dryRun')).length;

describe('every write is conditional on what was read', () => {
  const attempts = {
    patch: (stale: Widget) => api.patch(Widget, stale, { spec: { text: 'mine' } }),
    status: (stale: Widget) => api.setStatus(Widget, stale, { note: 'mine' }),
    delete: (stale: Widget) => api.delete(Widget, stale),
    finalizer: (stale: Widget) => addFinalizer(api, Widget, stale, 'example.org/mine'),
  };
  const fates = {
    changed: () => edit(Widget, metadata, { spec: { text: 'theirs' } }),
    'replaced by a namesake': async () => {
      await remove(Widget, metadata);
      return other.create(Widget, { metadata, spec: { text: 'theirs' } });
    },
  };

  for (const [fate, befall] of Object.entries(fates)) {
    test.each(Object.entries(attempts))(
      `a %s does not land on an object that was ${fate}`,
      async (_, attempt) => {
        const stale = await other.create(Widget, { metadata, spec: { text: 'old' } });
        const theirs = await befall();
        await expect(attempt(stale)).rejects.toThrow(ConflictError);
        expect(await read(other, Widget, metadata)).toEqual(theirs);
      },
    );
  }

  /** Lets something happen between an apply's own read and its write. */
  async function applyAcross(happening: () => Promise<unknown>) {
    const { applyOver } = api as unknown as { applyOver: (...args: unknown[]) => Promise<unknown> };
    const seen = await api.get(Widget, metadata);
    await happening();
    return applyOver.call(api, seen, Widget, { metadata, spec: { text: 'mine' } });
  }

  test('an apply does not bring a deleted object back', async () => {
    await other.create(Widget, { metadata, spec: { text: 'old' } });
    await expect(applyAcross(() => remove(Widget, metadata))).rejects.toThrow(ConflictError);
    expect(await other.get(Widget, metadata)).toBeUndefined();
  });

  test.each([true, false])(
    'an apply does not seize an object that has just appeared (a namesake: %s)',
    async (namesake) => {
      if (namesake) await other.create(Widget, { metadata, spec: { text: 'old' } });
      const appear = namesake
        ? fates['replaced by a namesake']
        : () => other.create(Widget, { metadata, spec: { text: 'theirs' } });
      await expect(applyAcross(appear)).rejects.toThrow(ConflictError);
      expect((await read(other, Widget, metadata)).spec.text).toBe('theirs');
    },
  );

  test('deleting what is already gone is no error', async () => {
    const widget = await other.create(Widget, { metadata, spec: { text: 'old' } });
    await other.delete(Widget, widget);
    await expect(api.delete(Widget, widget)).resolves.toBeUndefined();
  });

  test('finalizer edits leave those of others in place', async () => {
    const finalizers = ['example.org/first'];
    const added = await addFinalizer(
      api,
      Widget,
      await other.create(Widget, { metadata: { ...metadata, finalizers }, spec: { text: '' } }),
      'example.org/mine',
    );
    const current = await edit(Widget, metadata, {
      metadata: { finalizers: [...added.metadata.finalizers!, 'example.org/late'] },
    });
    await expect(removeFinalizer(api, Widget, added, 'example.org/mine')).rejects.toThrow(ConflictError);
    const removed = await removeFinalizer(api, Widget, current, 'example.org/mine');
    expect(removed.metadata.finalizers).toEqual(['example.org/first', 'example.org/late']);
  });
});

describe('apply', () => {
  const deployment = (memory: string, env = ['A', 'B']): Manifest<Deployment> => ({
    metadata: { ...metadata, labels: { app: 'x' } },
    spec: {
      selector: { matchLabels: { app: 'x' } },
      template: {
        metadata: { labels: { app: 'x' } },
        spec: {
          containers: [
            {
              name: 'main',
              image: 'x',
              ports: [{ containerPort: 80 }],
              env: env.map((name) => ({ name, value: '1' })),
              resources: { limits: { memory } },
            },
          ],
        },
      },
    },
  });
  const envOf = ({ spec }: Deployment) => spec?.template.spec?.containers[0]?.env?.map(({ name }) => name);

  test('asks the server nothing more when only its defaults and the fields of others differ', async () => {
    await api.apply(Deployment, deployment('1Gi'));
    await edit(Deployment, metadata, { metadata: { labels: { theirs: 'x' } }, spec: { replicas: 3 } });
    await restarted().apply(Deployment, deployment('1Gi'));
    expect([writes(), dryRuns()]).toEqual([['patch'], 0]);
  });

  test('finds out by one dry run that a respelled value is no change, and remembers', async () => {
    const secret = { metadata, stringData: { password: 'x' } };
    for (let i = 0; i < 4; i++) {
      await api.apply(Deployment, deployment('1024Mi'));
      await api.apply(Secret, secret);
    }
    expect([writes(), dryRuns()]).toEqual([['patch', 'patch'], 1]);

    await edit(Secret, metadata, { data: { password: 'eQ==' } });
    expect((await api.apply(Secret, secret)).data).toEqual({ password: 'eA==' });
  });

  test('repairs drift, follows a new order and removes what it no longer sends', async () => {
    await api.apply(Deployment, deployment('1Gi'));
    await edit(Deployment, metadata, { metadata: { labels: { app: null } } });
    expect((await api.apply(Deployment, deployment('1Gi'))).metadata.labels).toEqual({ app: 'x' });
    expect(envOf(await api.apply(Deployment, deployment('1Gi', ['B', 'A'])))).toEqual(['B', 'A']);
    expect(envOf(await api.apply(Deployment, deployment('1Gi', ['B'])))).toEqual(['B']);
    const unlabelled = await api.apply(Deployment, { ...deployment('1Gi', ['B']), metadata });
    expect(unlabelled.metadata.labels).toBeUndefined();
  });

  const storageClass = (bus: string, reclaimPolicy = 'Delete') => ({
    metadata: { name: metadata.name },
    provisioner: 'example.org/x',
    parameters: { bus },
    reclaimPolicy,
  });

  test('replaces on an immutable change, but only by opt-in', async () => {
    const old = await api.apply(StorageClass, storageClass('scsi'));
    await expect(api.apply(StorageClass, storageClass('virtio'))).rejects.toMatchObject({ code: 422 });
    const replaced = await api.apply(StorageClass, storageClass('virtio'), { replace: true });
    expect(replaced.parameters).toEqual({ bus: 'virtio' });
    expect(replaced.metadata.uid).not.toBe(old.metadata.uid);
  });

  test('does not get round an admission policy by replacing', async () => {
    const old = await api.apply(ConfigMap, { metadata, data: { a: 'old' } });
    const header = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'frozen' } };
    const rule = {
      apiGroups: [''],
      apiVersions: ['v1'],
      resources: ['configmaps'],
      operations: ['UPDATE'],
      resourceNames: [metadata.name],
    };
    await cluster.apply([
      {
        ...header,
        kind: 'ValidatingAdmissionPolicy',
        spec: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: 'false' }] },
      },
      {
        ...header,
        kind: 'ValidatingAdmissionPolicyBinding',
        spec: { policyName: 'frozen', validationActions: ['Deny'] },
      },
    ]);
    const changed = { metadata, data: { a: 'new' } };
    await eventually(() => expect(api.dryRun.apply(ConfigMap, changed)).rejects.toThrow(/frozen/));
    await expect(api.apply(ConfigMap, changed, { replace: true })).rejects.toThrow(/frozen/);
    expect(await read(other, ConfigMap, metadata)).toEqual(old);
  });

  test('gives up a field that it shares, so that the field goes when the other party drops it too', async () => {
    for (const party of [api, other])
      await party.apply(Secret, {
        metadata: { ...metadata, labels: { shared: 'x', [party === api ? 'ours' : 'theirs']: 'x' } },
      });
    await api.apply(Secret, { metadata: { ...metadata, labels: { ours: 'x' } } });
    const last = await other.apply(Secret, { metadata: { ...metadata, labels: { theirs: 'x' } } });
    expect(last.metadata.labels).toEqual({ ours: 'x', theirs: 'x' });
  });

  test('does not delete for a replacement that the server would refuse', async () => {
    const old = await api.apply(StorageClass, storageClass('scsi'));
    await expect(api.apply(StorageClass, storageClass('virtio', 'Shred'), { replace: true })).rejects.toThrow(
      /Shred/,
    );
    expect(await read(other, StorageClass, metadata)).toEqual(old);
  });
});

test('a patch or a status that changes nothing is not sent, and a status leaves the fields of others', async () => {
  const created = await other.create(Widget, { metadata, spec: { text: 'a' } });
  const widget = await api.setStatus(
    Widget,
    await other.setStatus(Widget, created, { observedGeneration: 7 }),
    { note: 'x' },
  );
  await api.patch(Widget, widget, { spec: { text: 'a', count: null } });
  await api.setStatus(Widget, widget, { note: 'x' });
  expect(writes()).toEqual(['patch']);
  expect((await api.setStatus(Widget, widget, { note: undefined })).status).toEqual({
    observedGeneration: 7,
  });
});

describe('the client', () => {
  test('lists past the first page', async () => {
    const names = Array.from({ length: 520 }, (_, i) => `n${i}`);
    for (let i = 0; i < names.length; i += 20) {
      await Promise.all(
        names.slice(i, i + 20).map((name) => other.create(ConfigMap, { metadata: { ...metadata, name } })),
      );
    }
    expect(await api.list(ConfigMap, { namespace: metadata.namespace })).toHaveLength(520);
    expect(proxy.requests.map(({ verb }) => verb)).toEqual(['list', 'list']);
  });

  test('takes its token from an exec plugin beside the kubeconfig', async () => {
    const credential = {
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      status: { token: cluster.admin.token },
    };
    await writeFile(join(cluster.folder, 'login'), `#!/bin/sh\necho '${JSON.stringify(credential)}'\n`, {
      mode: 0o755,
    });
    const config = JSON.parse(await readFile(cluster.kubeconfig, 'utf8'));
    config.users[0].user = { exec: { apiVersion: credential.apiVersion, command: './login' } };
    const kubeconfig = join(cluster.folder, 'with-plugin');
    await writeFile(kubeconfig, JSON.stringify(config));
    expect(await connect({ kubeconfig }).list(Widget, { namespace: metadata.namespace })).toEqual([]);
  });

  test('sets no status on a projection without one, which would erase what it cannot see', async () => {
    const { metadata: bare, spec } = await other.create(Widget, { metadata, spec: { text: 'a' } });
    await expect(api.setStatus(Widget, { metadata: bare, spec }, { conditions: [] })).rejects.toThrow(
      /must keep "status"/,
    );
  });

  test('keeps names and selectors as text', async () => {
    await other.create(Widget, { metadata, spec: { text: 'a' } });
    for (const name of [
      '',
      '..',
      `${metadata.name}/status`,
      `${metadata.name}?x`,
      `${metadata.name}%2Fstatus`,
    ]) {
      expect(await api.get(Widget, { ...metadata, name })).toBeUndefined();
    }
    expect(
      await api.list(Widget, { fields: { 'metadata.name': `${metadata.name},metadata.namespace!=x` } }),
    ).toEqual([]);
    await expect(api.list(Widget, { labels: { matchLabels: { a: 'x),b notin (y' } } })).rejects.toThrow(
      /not a valid label/,
    );
  });

  test('does not take a missing CRD for a missing object', async () => {
    const Absent = defineKind({
      ...Widget,
      version: 'v1',
      kind: 'Absent',
      plural: 'absents',
      schema: Type.Object({}),
    });
    await expect(api.get(Absent, metadata)).rejects.toThrow(NotServedError);
  });

  test('uses the first of several versions that the cluster serves', async () => {
    const Either = defineKind({ ...Widget, version: ['v2', 'v1', 'v1beta1'] });
    expect((await api.create(Either, { metadata, spec: { text: '' } })).apiVersion).toBe('example.org/v1');
  });

  test('waits out a 429, but never repeats a write whose reply was lost', async () => {
    proxy.inject({ verb: 'create' }, { status: 429 });
    proxy.inject({ verb: 'create' }, 'loseReply');
    await expect(api.create(ConfigMap, { metadata })).rejects.toThrow(/Cannot reach the API server/);
    expect(proxy.writes.map(describeRequest)).toEqual(
      Array(2).fill(`create configmaps ${metadata.namespace}/${metadata.name}`),
    );
    expect(await other.get(ConfigMap, metadata)).toBeDefined();
  });
});

test('one schema gives a CRD that the server enforces, and a validator that names each field', async () => {
  const Rich = defineKind({
    ...Widget,
    version: 'v1',
    kind: 'Rich',
    plural: 'riches',
    schema: Type.Object({
      spec: Type.Object({
        mode: Type.Union([Type.Literal('a'), Type.Literal('b')]),
        items: Type.Array(
          Type.Object({ size: Type.Integer({ minimum: 0 }), tone: Type.Enum(['low', 'high']) }),
        ),
        tags: Type.Record(Type.String(), Type.String()),
        open: Type.Object({}, { additionalProperties: true }),
        anything: Type.Unknown(),
      }),
    }),
  });
  await cluster.install(Rich);
  const spec = {
    mode: 'a' as const,
    items: [],
    tags: { x: 'y' },
    open: { kept: { deep: 1 } },
    anything: [1, 'two'],
  };
  const rich = await api.create(Rich, { metadata, spec });
  expect(rich.spec).toEqual(spec);
  expect(Rich.is(rich)).toBe(true);
  // @ts-expect-error The type comes from the schema too.
  await expect(api.patch(Rich, rich, { spec: { mode: 'c' } })).rejects.toThrow(
    /spec.mode: Unsupported value/,
  );

  const broken = { ...rich, spec: { ...spec, tags: undefined, items: [{ size: -1, tone: 'flat' }] } };
  expect(Rich.problems(broken)).toEqual([
    'spec.tags is required',
    'spec.items[0].size must be >= 0',
    'spec.items[0].tone must be one of ["low","high"]',
  ]);
});

test("a key that leaves a Secret's stringData leaves the Secret", async () => {
  await api.apply(Secret, { metadata, stringData: { kept: 'é', old: 'x' } });
  expect((await api.apply(Secret, { metadata, stringData: { kept: 'é' } })).data).toEqual({ kept: 'w6k=' });
});

test('an eviction takes only the pod that was read, and tells at once of a budget that forbids it', async () => {
  const spec = { containers: [{ name: 'a', image: 'a' }] };
  const earlier = await other.create(Pod, { metadata, spec });
  await api.dryRun.evict(earlier);
  await api.evict(earlier);
  await expect(api.evict(earlier)).resolves.toBeUndefined();

  const pod = await other.setStatus(Pod, await other.create(Pod, { metadata, spec }), { phase: 'Running' });
  await expect(api.evict(earlier)).rejects.toThrow(ConflictError);
  await cluster.apply([
    { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: { selector: {} } },
  ]);
  proxy.requests.length = 0;
  await expect(api.evict(pod)).rejects.toMatchObject({ code: 429 });
  expect([proxy.requests.length, await other.get(Pod, metadata)]).toEqual([1, pod]);
});

test("replace deletes nothing for a clash with someone's edit", async () => {
  const manifest = { metadata, spec: { ports: [{ port: 80 }] } };
  await api.apply(Service, manifest);
  const edited = await edit(Service, metadata, { spec: { ports: [{ port: 81 }] } });
  await expect(api.apply(Service, manifest, { replace: true })).rejects.toThrow('Required value');
  expect((await read(other, Service, metadata)).metadata.uid).toBe(edited.metadata.uid);
});

test('a selector that Kubernetes would refuse matches nothing by accident', () => {
  const selector = { matchExpressions: [{ key: 'team', operator: 'NotIn' as const }] };
  expect(() => matchesLabels({ metadata: {} }, selector)).toThrow('NotIn for team needs values');
});
