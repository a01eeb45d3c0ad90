import { afterAll, describe, expect, test } from '@jest/globals';
import { connect, defineKind, PersistentVolumeClaim, Type } from '@stowage/reconcile';
import { eventually, startCluster, startProvisioner } from '@stowage/testing';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { cloneCharts } from '../src/charts/clone.ts';
import { HELM_4 } from '../src/toolsets.ts';
import { binOf, ROOT } from '../src/workspace.ts';

const cluster = await startCluster();
const { helm, remove } = await cloneCharts(HELM_4, cluster.kubeconfig);
afterAll(() => Promise.all([cluster.stop(), remove()]));
const kubectl = (command: string) => cluster.kubectl(...command.split(' '));

const release = ['homes', 'userdata-volumes', '--namespace=default', `--kubeconfig=${cluster.kubeconfig}`];
await helm(['dependency', 'build', 'userdata-volumes']);
await helm(['install', ...release]);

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
    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'use' },
    };
    await cluster.apply([{ ...role, rules: [rule] }]);
    await kubectl('create clusterrolebinding use --clusterrole=use --serviceaccount=default:platform');
    await eventually(() => platform.dryRun.create(Request, request('Étudiant.1@example.org')));
    await refused(() => platform.dryRun.create(Request, request('anyone', 'staff')), 'UserVolumePool staff');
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
    await startProvisioner(cluster);
    const ports = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];
    const KUBECONFIG = await kubeconfigOf('homes-userdata-volumes');
    cluster.spawn([process.execPath, binOf('userdata-volumes'), ...ports], { env: { KUBECONFIG } });
    await cluster.kubectl('apply', '--filename', `${ROOT}packages/userdata-volumes/examples/1-pool.yaml`);
    await kubectl('label namespace default example.org/homes=allowed');
    await tenant.create(Request, request(SELF));
    await kubectl('wait uservolumerequest/home --for=condition=Ready --timeout=2m');
    const home = (await tenant.get(PersistentVolumeClaim, request(SELF).metadata))!.spec!.volumeName;
    await kubectl('delete uservolumerequest/home');
    await kubectl(`wait pv/${home} --for=jsonpath={.status.phase}=Released --timeout=2m`);
  });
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
    expect(policies.map(({ metadata }) => metadata.name)).toEqual([name, name]);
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
