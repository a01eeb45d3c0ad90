import { afterAll, expect, test } from '@jest/globals';
import { eventually, startCluster } from '@stowage/testing';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CHARTS, cloneCharts } from '../src/charts/clone.ts';
import { HELM_3, HELM_4 } from '../src/toolsets.ts';
import { binOf, CONTROLLER_NAMES, ROOT } from '../src/workspace.ts';

// The tests follow one cluster from a single chart to the umbrella and back, so they run in order.
const cluster = await startCluster();
const helm3 = await cloneCharts(HELM_3, cluster.kubeconfig);
const helm4 = await cloneCharts(HELM_4, cluster.kubeconfig);
afterAll(() => Promise.all([cluster.stop(), helm3.remove(), helm4.remove()]));

const HOME = '--namespace=home';
const get = async (...args) => JSON.parse(await cluster.kubectl('get', ...args, '--output=json'));
const nuxeos = async () =>
  (await get('nuxeos', '--all-namespaces')).items.map(({ metadata }) => metadata.uid);
const mayI = (...args) =>
  cluster.kubectl('auth', 'can-i', ...args).then(
    () => true,
    (error) => (/: no\b/.test(error.message) ? false : Promise.reject(error)),
  );

const common = {
  enabled: true,
  podDisruptionBudget: { enabled: true },
  networkPolicy: { enabled: true },
  tolerations: [{ operator: 'Exists' }],
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'ScheduleAnyway' }],
  extraVolumes: [{ name: 'scratch', emptyDir: {} }],
  extraVolumeMounts: [{ name: 'scratch', mountPath: '/tmp' }],
};
const everything = {
  'userdata-volumes': common,
  'nuxeo-pvc': { ...common, watchNamespaces: ['nuxeo', 'home', 'default'] },
  'kubevirt-csi-tenant': {
    ...common,
    driverNamespace: { create: true },
    overwriteRegistry: 'mirror.example.org',
    leaderElection: { namespace: 'kubevirt-csi-driver' },
  },
  'volume-decorator': { ...common, leaderElection: { id: 'another-lease' } },
  'dws-clientmount': { ...common, mode: 'acknowledge' },
  'claim-autogrow': { ...common, dashboard: { enabled: true } },
};

let stored;

test('the umbrella takes over the CRD that a single chart kept, with its objects', async () => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await cluster.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'home', labels } }]);
  await helm3.helm(['dependency', 'build', 'nuxeo-pvc']);
  await helm3.helm(['install', 'nuxeo-pvc', 'nuxeo-pvc', HOME]);
  await eventually(() =>
    cluster.kubectl('apply', '--filename', `${ROOT}packages/nuxeo-pvc/examples/1-nuxeo.yaml`),
  );
  stored = await nuxeos();
  await helm3.helm(['uninstall', 'nuxeo-pvc', HOME]);

  await helm4.helm(['dependency', 'build', 'stowage']);
  await helm4.helm(['install', 'stowage', 'stowage', HOME, '--take-ownership'], everything);
  const { metadata } = await get('crd/nuxeos.appzygy.net');
  expect(metadata.annotations['meta.helm.sh/release-name']).toBe('stowage');
  expect(stored).not.toEqual([]);
  expect(await nuxeos()).toEqual(stored);
});

test.each(CONTROLLER_NAMES)(
  "%s's pod is admitted as restricted, and its arguments and account lead",
  async (name) => {
    const selector = `--selector=app.kubernetes.io/name=${name},app.kubernetes.io/instance=stowage`;
    const { spec } = await eventually(async () => {
      const { items } = await get('pods', HOME, selector);
      expect(items).toHaveLength(1);
      return items[0];
    });

    // There is no kubelet, so the bin runs here in the pod's stead.
    const token = (await cluster.kubectl('create', 'token', spec.serviceAccountName, HOME)).trim();
    const kubeconfig = JSON.parse(await readFile(cluster.kubeconfig, 'utf8'));
    kubeconfig.users[0].user = { token };
    kubeconfig.contexts[0].context.namespace = 'home';
    const KUBECONFIG = join(cluster.folder, name);
    await writeFile(KUBECONFIG, JSON.stringify(kubeconfig));
    const addresses = ['--metrics-bind-address=127.0.0.1:0', '--health-probe-bind-address=127.0.0.1:0'];
    const bin = cluster.spawn([process.execPath, binOf(name), ...spec.containers[0].args, ...addresses], {
      env: { KUBECONFIG },
    });

    const metrics = await eventually(async () => {
      const ports = JSON.parse(/^.*"Started".*$/m.exec(bin.output())![0]);
      const read = async (port, path) => (await fetch(`http://127.0.0.1:${port}${path}`)).text();
      expect(await read(ports.probes, spec.containers[0].readinessProbe.httpGet.path)).toBe('ok');
      const text = await read(ports.metrics, '/metrics');
      expect(text).toMatch(/^leader_election_master_status.* 1$/m);
      return text;
    });
    await bin.stop();

    const alerts = await readFile(`${CHARTS}stowage-library/templates/_monitoring.tpl`, 'utf8');
    const series = alerts.match(/\w+_\w+(?={{ \$ours)/g)!;
    expect(series.filter((name) => !metrics.includes(`\n${name}{`))).toEqual([]);
  },
);

test('a controller has no rights outside the namespaces that it watches', async () => {
  const as = '--as=system:serviceaccount:home:stowage-nuxeo-pvc';
  expect(await mayI('delete', 'pvc', as, '--namespace=nuxeo')).toBe(true);
  expect(await mayI('list', 'pvc', as, '--namespace=kube-system')).toBe(false);
});

test("an editor may write Nuxeos, but not ask for another user's home or for a mount", async () => {
  await cluster.kubectl('create', 'rolebinding', 'ana', '--clusterrole=edit', '--user=ana', HOME);
  await eventually(async () => {
    expect(await mayI('create', 'nuxeos', '--as=ana', HOME)).toBe(true);
    expect(await mayI('list', 'uservolumerequests', '--as=ana', HOME)).toBe(true);
  });
  expect(await mayI('create', 'uservolumerequests', '--as=ana', HOME)).toBe(false);
  expect(await mayI('create', 'clientmounts', '--as=ana', HOME)).toBe(false);
});

test("switching a controller off and uninstalling keep the CRDs, their objects and the driver's namespace", async () => {
  const kept = async () =>
    [...(await get('crds')).items, await get('namespace/kubevirt-csi-driver')].map(({ metadata }) => [
      metadata.uid,
      metadata.deletionTimestamp,
    ]);
  const before = await kept();
  await helm4.helm(['upgrade', 'stowage', 'stowage', HOME], {
    ...everything,
    'nuxeo-pvc': { enabled: false },
  });
  await helm4.helm(['uninstall', 'stowage', HOME]);
  expect((await get('deployments', HOME)).items).toEqual([]);
  expect(await kept()).toEqual(before);
  expect(await nuxeos()).toEqual(stored);
});

test.each([
  [
    'Helm 3',
    helm3,
    'dws-clientmount',
    { mode: 'acknowledge' },
    'clientmounts.dataworkflowservices.github.io',
    [],
  ],
  ['Helm 4', helm4, 'kubevirt-csi-tenant', {}, 'tenants.csiprovisioner.kubevirt.io', ['--force-conflicts']],
])("%s adopts and corrects a CRD that is another party's", async (_, { helm }, chart, values, crd, flags) => {
  const { apiVersion, kind, spec } = await get('crd', crd);
  const theirs = structuredClone(spec);
  theirs.versions[0].schema.openAPIV3Schema = { type: 'object', description: 'theirs' };
  await cluster.kubectl('delete', 'crd', crd);
  await cluster.apply([{ apiVersion, kind, metadata: { name: crd }, spec: theirs }]);

  await helm(['dependency', 'build', chart]);
  await helm(['install', chart, chart, HOME, '--take-ownership', ...flags], values);
  expect((await get('crd', crd)).spec).toEqual(spec);
});
