import { afterAll, describe, expect, test } from '@jest/globals';
import {
  ConfigMap,
  connect,
  defineKind,
  PersistentVolume,
  PersistentVolumeClaim,
  Type,
} from '@stowage/reconcile';
import { eventually, execute, startCluster, startProvisioner } from '@stowage/testing';
import { binOf, cloneCharts, HELM_4, ROOT } from '@stowage/tools';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseAllDocuments } from 'yaml';

const cluster = await startCluster();
const { helm, remove } = await cloneCharts(HELM_4, cluster.kubeconfig);
afterAll(() => Promise.all([cluster.stop(), remove()]));
const kubectl = (command: string) => cluster.kubectl(...command.split(' '));

const release = ['homes', 'userdata-volumes', '--namespace=default', `--kubeconfig=${cluster.kubeconfig}`];
await helm(['dependency', 'build', 'userdata-volumes']);
await helm(['install', ...release]);

await startProvisioner(cluster);
await eventually(() =>
  cluster.kubectl('apply', '--filename', `${ROOT}packages/userdata-volumes/examples/1-pool.yaml`),
);
await kubectl('label namespace default example.org/homes=allowed');

const render = async (values) =>
  parseAllDocuments(await helm(['template', ...release], values)).flatMap(
    (document) => document.toJS() ?? [],
  );
const argsIn = (manifests) =>
  manifests.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0].args;

async function kubeconfigOf(account: string) {
  const kubeconfig = JSON.parse(await readFile(cluster.kubeconfig, 'utf8'));
  kubeconfig.users[0].user = { token: (await kubectl(`create token ${account}`)).trim() };
  const path = join(cluster.folder, account);
  await writeFile(path, JSON.stringify(kubeconfig));
  return path;
}

/** Someone who may do anything at all in the namespace `default`, and nothing outside it. */
async function ownerCalled(account: string) {
  await kubectl(`create serviceaccount ${account}`);
  await kubectl(
    `create rolebinding ${account} --clusterrole=cluster-admin --serviceaccount=default:${account}`,
  );
  const api = connect({ kubeconfig: await kubeconfigOf(account) });
  await eventually(() => api.list(PersistentVolumeClaim, { namespace: 'default' }));
  return api;
}

const Request = defineKind({
  ...{ group: 'stowage.dev', version: 'v1alpha1', scope: 'Namespaced' as const },
  ...{ kind: 'UserVolumeRequest', plural: 'uservolumerequests' },
  schema: Type.Object({ spec: Type.Object({ pool: Type.String(), user: Type.String() }) }),
});
const request = (user: string, pool = 'homes') => ({
  metadata: { namespace: 'default', name: 'home' },
  spec: { pool, user },
});
const Session = defineKind({
  ...{ group: 'desktops.kvdi.io', version: 'v1', scope: 'Namespaced' as const },
  ...{ kind: 'Session', plural: 'sessions' },
  schema: Type.Object({
    spec: Type.Object({ vdiCluster: Type.String(), user: Type.Optional(Type.String()) }),
  }),
});
const session = (user?: string, vdiCluster = 'kvdi') => ({
  metadata: { namespace: 'default', name: 'desktop' },
  spec: { vdiCluster, user },
});
const claim = (metadata: object) => ({
  metadata: { namespace: 'default', name: 'claim', ...metadata },
  spec: { accessModes: ['ReadWriteOnce'], storageClassName: '', resources: { requests: { storage: '1Gi' } } },
});

const MARKS: [string, object, object][] = [
  ['pool', { annotations: { 'stowage.dev/pool': 'homes' } }, { annotations: { 'stowage.dev/pool': null } }],
  ['user', { annotations: { 'stowage.dev/user': 'a' } }, { annotations: { 'stowage.dev/user': 'b' } }],
  ['label', { labels: { 'userdata.stowage.dev/vdi': 'a' } }, { labels: { 'userdata.stowage.dev/vdi': 'b' } }],
  ['finalizer', { finalizers: ['stowage.dev/first-volume'] }, { finalizers: null }],
];

const [tenant, platform] = [await ownerCalled('tenant'), await ownerCalled('platform')];
const SELF = 'system:serviceaccount:default:tenant';

// The server learns of policies and of kinds a moment after they are stored.
const refused = (attempt: () => Promise<unknown>, words: string) =>
  eventually(() => expect(attempt()).rejects.toThrow(words));

async function grant(account: string, name: string, rule: object) {
  await cluster.apply([
    { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name }, rules: [rule] },
  ]);
  await kubectl(
    `create clusterrolebinding ${name} --clusterrole=${name} --serviceaccount=default:${account}`,
  );
}

/** As the chart's Deployment would run it. */
async function startController() {
  const args = argsIn(await render({})).filter((arg) => arg !== '--leader-elect');
  const ports = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];
  const KUBECONFIG = await kubeconfigOf('homes-userdata-volumes');
  return cluster.spawn([process.execPath, binOf('userdata-volumes'), ...args, ...ports], {
    env: { KUBECONFIG },
  });
}

describe('the policy on requests', () => {
  test("lets a namespace's owner name only themselves, by their whole name", async () => {
    await refused(() => tenant.dryRun.create(Request, request('tenant')), `your own user name, "${SELF}"`);
    await expect(tenant.dryRun.create(Request, request(SELF))).resolves.toBeDefined();
  });

  test('lets a platform name anyone, in just the pool that it may use', async () => {
    const rule = {
      apiGroups: ['stowage.dev'],
      resources: ['uservolumepools'],
      resourceNames: ['homes'],
      verbs: ['use'],
    };
    await grant('platform', 'use', rule);
    await eventually(() => platform.dryRun.create(Request, request('Étudiant.1@example.org')));
    await refused(() => platform.dryRun.create(Request, request('anyone', 'staff')), 'UserVolumePool staff');
  });
});

describe('the policy on Sessions', () => {
  test('lets a tenant name only themselves, also by an edit, and lets kvdi or a platform name anyone', async () => {
    await cluster.install(Session);
    await refused(() => tenant.dryRun.create(Session, session('alpha')), 'your own user name');
    await expect(tenant.dryRun.create(Session, session())).resolves.toBeDefined();
    const own = await tenant.create(Session, session(SELF));
    await refused(() => tenant.dryRun.patch(Session, own, { spec: { user: 'alpha' } }), 'your own user name');
    await tenant.delete(Session, own);

    const rule = {
      apiGroups: ['app.kvdi.io'],
      resources: ['vdiclusters'],
      resourceNames: ['kvdi'],
      verbs: ['use'],
    };
    await grant('platform', 'use-kvdi', rule);
    await eventually(() => platform.dryRun.create(Session, session('alpha')));
    await refused(() => platform.dryRun.create(Session, session('alpha', 'other')), 'your own user name');
    const app = await ownerCalled('kvdi-app');
    await grant('kvdi-app', 'app', {
      apiGroups: ['desktops.kvdi.io'],
      resources: ['templates'],
      verbs: ['update'],
    });
    const others = await eventually(() => app.create(Session, session('alpha', 'other')));
    await tenant.delete(Session, await tenant.patch(Session, others, { metadata: { labels: { a: 'b' } } }));
  });
});

test.each([
  ['request', Request, request('victim')],
  ['Session', Session, session('victim')],
])('a tenant may edit an unchecked %s, but not lift its mark', async (_, kind, { metadata, spec }) => {
  await cluster.install(Session);
  const annotations = { 'stowage.dev/unchecked': 'policy' };
  const marked = await cluster.api.create(kind, { metadata: { ...metadata, annotations }, spec });
  const lifted = { metadata: { annotations: { 'stowage.dev/unchecked': null } } };
  await refused(() => tenant.dryRun.patch(kind, marked, lifted), 'your own user name');
  await tenant.delete(kind, await tenant.patch(kind, marked, { metadata: { labels: { a: 'b' } } }));
});

describe('the policy on volumes', () => {
  test("keeps Kubernetes from binding a restored home to its claim's namesake", async () => {
    const { metadata, spec } = claim({ name: 'namesake' });
    const annotations = { 'stowage.dev/pool': 'homes', 'stowage.dev/user': 'restored' };
    await cluster.api.create(PersistentVolume, {
      metadata: { name: 'restored', annotations },
      spec: {
        accessModes: spec.accessModes,
        capacity: spec.resources.requests,
        claimRef: metadata,
        hostPath: { path: cluster.folder },
      },
    });
    await tenant.create(PersistentVolumeClaim, { metadata, spec });
    await eventually(async () =>
      expect(await kubectl('get --raw /metrics')).toMatch(/policy_check_total.*\.volumes/),
    );
    expect((await tenant.get(PersistentVolumeClaim, metadata))?.spec?.volumeName).toBeUndefined();
    await kubectl('annotate pv/restored stowage.dev/user-');
    await kubectl('wait pvc/namesake --for=jsonpath={.spec.volumeName}=restored --timeout=1m');
  });
});

describe('ConfigMaps', () => {
  const map = {
    metadata: { namespace: 'default', name: 'kvdi-userdata-volume-map' },
    data: { alpha: 'volume' },
  };
  const other = { ...map, metadata: { ...map.metadata, name: 'other' } };

  test('the controller may write only a volume map, and a tenant any but that', async () => {
    const controller = connect({ kubeconfig: await kubeconfigOf('homes-userdata-volumes') });
    await expect(
      controller.dryRun.patch(ConfigMap, await tenant.create(ConfigMap, other), { data: { a: 'b' } }),
    ).rejects.toThrow('forbidden');
    await refused(() => tenant.dryRun.create(ConfigMap, map), 'are reserved');
    const stored = await controller.apply(ConfigMap, map);
    await refused(() => tenant.dryRun.patch(ConfigMap, stored, { data: { alpha: 'mine' } }), 'are reserved');
    await tenant.patch(ConfigMap, stored, { metadata: { labels: { a: 'b' } } });
  });

  test('the roles for the maps are those that the controller declares', async () => {
    const manifests = await render({ kvdi: { clusters: ['desks/a.b', 'labs/c'] } });
    const declared = await execute(process.execPath, [
      binOf('userdata-volumes'),
      'rbac',
      argsIn(manifests)[0],
    ]);
    const grantsIn = (roles) =>
      roles
        .filter(({ rules }) => JSON.stringify(rules)?.includes('configmaps'))
        .map(({ metadata, rules }) => [metadata.namespace, rules]);
    expect(grantsIn(manifests)).toHaveLength(2);
    expect(grantsIn(manifests)).toEqual(
      grantsIn(parseAllDocuments(declared).map((document) => document.toJS())),
    );
  });
});

describe('the policy on claims', () => {
  test.each(MARKS)(
    'keeps a tenant from forging or changing the %s, and from nothing else',
    async (name, mark, change) => {
      await refused(() => tenant.dryRun.create(PersistentVolumeClaim, claim(mark)), 'are reserved');
      const { metadata } = await cluster.api.create(PersistentVolumeClaim, claim({ ...mark, name }));
      const edit = async (patch: object) =>
        tenant.dryRun.patch(PersistentVolumeClaim, (await tenant.get(PersistentVolumeClaim, metadata))!, {
          metadata: patch,
        });
      await refused(() => edit(change), 'are reserved');
      await eventually(() => edit({ labels: { team: 'a' }, annotations: { 'stowage.dev/note': 'b' } }));
    },
  );

  test('lets a plain claim come and go', async () => {
    const { metadata } = await tenant.create(PersistentVolumeClaim, claim({}));
    await kubectl('delete pvc claim');
    expect(await tenant.get(PersistentVolumeClaim, metadata)).toBeUndefined();
  });

  test("lets the chart's own account give a home, and take it back", async () => {
    const controller = await startController();
    await tenant.create(Request, request(SELF));
    await kubectl('wait uservolumerequest/home --for=condition=Ready --timeout=2m');
    const home = (await tenant.get(PersistentVolumeClaim, request(SELF).metadata))!.spec!.volumeName;
    await kubectl('delete uservolumerequest/home');
    await kubectl(`wait pv/${home} --for=jsonpath={.status.phase}=Released --timeout=2m`);
    await controller.stop();
  });
});

test('a request that was made between two installs is not served, and a home in use stays', async () => {
  const reasonIs = (name: string, reason: string) =>
    kubectl(
      `wait uservolumerequest/${name} --for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=${reason} --timeout=1m`,
    );
  const named = (name: string, user: string) => ({
    ...request(user),
    metadata: { namespace: 'default', name },
  });
  let controller = await startController();
  await tenant.create(Request, named('before', SELF));
  await reasonIs('before', 'Ready');
  await controller.stop();
  await helm(['uninstall', release[0]!, ...release.slice(2)]);
  await eventually(() => tenant.create(Request, named('between', 'victim')));
  await helm(['install', ...release]);
  await sleep(1000);

  controller = await startController();
  await reasonIs('between', 'Unchecked');
  await cluster.api.create(Request, named('after', 'victim'));
  await Promise.all([reasonIs('after', 'Ready'), reasonIs('before', 'Ready')]);
  expect(await tenant.get(PersistentVolumeClaim, named('between', '').metadata)).toBeUndefined();
  await controller.stop();
});

describe('values', () => {
  test.each([
    ['requests', 'claims'],
    ['claims', 'requests'],
  ])('without the policy on %s, that on %s stays', async (off, on) => {
    const policies = (await render({ admissionPolicies: { [off]: false } })).filter(({ kind }) =>
      kind.includes('Admission'),
    );
    const name = `default.homes-userdata-volumes.${on}`;
    const names = policies.map(({ metadata }) => metadata.name);
    expect(names.filter((other) => other.endsWith(on) || other.endsWith(off))).toEqual([name, name]);
  });

  test('without kvdi, the controller has no access to ConfigMaps', async () => {
    const [on, off] = [await render({ kvdi: { managed: true } }), await render({ kvdi: { enabled: false } })];
    expect([argsIn(on)[0], argsIn(off)[0]]).toEqual(['--kvdi-managed', '--kvdi=false']);
    expect([on, off].map((manifests) => /configmaps|kvdi\.io/.test(JSON.stringify(manifests)))).toEqual([
      true,
      false,
    ]);
    await expect(render({ kvdi: { enabled: false, managed: true } })).rejects.toThrow('needs kvdi.enabled');
  });
});
