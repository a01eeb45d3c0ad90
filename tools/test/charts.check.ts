import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { chartFiles, CHARTS, cloneCharts } from '../src/charts/clone.ts';
import { generatedFiles } from '../src/charts/files.ts';
import { imageName, VERSION } from '../src/images/commands.ts';
import { HELM_3, HELM_4 } from '../src/toolsets.ts';
import { CONTROLLER_NAMES, ROOT } from '../src/workspace.ts';

const manifestsIn = (text) => parseAllDocuments(text, { version: '1.1' }).flatMap((doc) => doc.toJS() ?? []);
const ofKind = (manifests, kind) => manifests.filter((manifest) => manifest.kind === kind);
const podOf = (manifests) => ofKind(manifests, 'Deployment')[0].spec.template;
const required = (name) => (name === 'dws-clientmount' ? { mode: 'acknowledge' } : {});

test('no generated file is stale or left over (`npm run generate` mends this)', async () => {
  const wanted = await generatedFiles();
  const stale = (await chartFiles()).filter((path) => path.includes('/generated/') && !(path in wanted));
  for (const [path, text] of Object.entries(wanted))
    if (text !== (await readFile(CHARTS + path, 'utf8').catch(() => ''))) stale.push(path);
  expect(stale).toEqual([]);
});

describe.each([HELM_3, HELM_4])('$name', (version) => {
  let clone;
  const render = async (chart, values = {}) =>
    manifestsIn(await clone.helm(['template', 'demo', chart, '--namespace=home'], values));

  beforeAll(async () => {
    clone = await cloneCharts(version);
    // The umbrella goes first, so that it packs charts whose own dependencies are not built.
    for (const chart of ['stowage', ...CONTROLLER_NAMES]) await clone.helm(['dependency', 'build', chart]);
  });
  afterAll(() => clone.remove());

  test('every chart lints', async () => {
    const others = CONTROLLER_NAMES.filter((name) => name !== 'dws-clientmount');
    expect(await clone.helm(['lint', '--strict', 'stowage', 'stowage-library', ...others])).toContain(
      ' 0 chart(s) failed',
    );
    expect(await clone.helm(['lint', '--strict', 'dws-clientmount'], required('dws-clientmount'))).toContain(
      ' 0 chart(s) failed',
    );
  });

  test.each(CONTROLLER_NAMES)(
    '%s has its CRDs whole and kept, no wildcard, and nothing opt-in',
    async (name) => {
      const manifests = await render(name, required(name));
      const crds = ofKind(manifests, 'CustomResourceDefinition');
      const printed = manifestsIn(await readFile(`${CHARTS}${name}/generated/crds.yaml`, 'utf8'));
      expect(crds.map(({ spec }) => spec)).toEqual(printed.map(({ spec }) => spec));
      for (const { metadata } of crds) expect(metadata.annotations['helm.sh/resource-policy']).toBe('keep');
      expect(JSON.stringify(manifests.map(({ rules }) => rules))).not.toMatch(
        /\*|"(escalate|bind|impersonate)"/,
      );
      const kinds = manifests
        .map(({ kind }) => kind)
        .filter((kind) => !kind.startsWith('ValidatingAdmission'));
      expect([...new Set(kinds)].sort().join(' ')).toBe(
        `ClusterRole ClusterRoleBinding ${name === 'claim-autogrow' ? '' : 'CustomResourceDefinition '}Deployment Role RoleBinding ServiceAccount`,
      );
      expect(podOf(manifests)).toMatchObject({
        metadata: { labels: { 'app.kubernetes.io/name': name } },
        spec: {
          containers: [{ image: imageName(name), imagePullPolicy: 'Never' }],
        },
      });
    },
  );

  test('the umbrella runs only volume-decorator by default, from the global registry', async () => {
    const manifests = await render('stowage', { global: { imageRegistry: 'example.org:5000/team/' } });
    expect(ofKind(manifests, 'Deployment')).toHaveLength(1);
    expect(podOf(manifests).spec.containers[0].image).toMatch(
      /^example.org:5000\/team\/stowage\/volume-decorator:/,
    );
  });

  test.each([
    [{ image: { pullPolicy: 'Always' } }, 'localhost/stowage/nuxeo-pvc', 'Never'],
    [{ global: { imageRegistry: 'example.org' } }, 'example.org/stowage/nuxeo-pvc', 'IfNotPresent'],
    [{ image: { repository: 'mine/nuxeo-pvc', pullPolicy: 'Always' } }, 'mine/nuxeo-pvc', 'Always'],
  ])('an image is pulled only from where its user said: %j', async (values, name, imagePullPolicy) => {
    expect(podOf(await render('nuxeo-pvc', values)).spec.containers).toMatchObject([
      { image: `${name}:${VERSION}`, imagePullPolicy },
    ]);
  });

  test('numbers and booleans stand for their text, and text stays text', async () => {
    const { metadata, spec } = podOf(
      await render('nuxeo-pvc', {
        image: { tag: 20261225 },
        podAnnotations: { size: 1048576, scrape: true, note: 'a: "b"\n{{ c }}' },
        podLabels: { 'app.kubernetes.io/name': 'other', tier: 1 },
        extraArgs: ['--concurrency', 4],
        global: { imagePullSecrets: ['a'] },
        imagePullSecrets: [{ name: 'a' }, 'b'],
      }),
    );
    expect(metadata.annotations).toEqual({ size: '1048576', scrape: 'true', note: 'a: "b"\n{{ c }}' });
    expect(metadata.labels).toMatchObject({ 'app.kubernetes.io/name': 'nuxeo-pvc', tier: '1' });
    expect(spec.containers[0].image).toBe('localhost/stowage/nuxeo-pvc:20261225');
    expect(spec.containers[0].args.slice(-2)).toEqual(['--concurrency', '4']);
    expect(spec.imagePullSecrets).toEqual([{ name: 'a' }, { name: 'b' }]);
  });

  test('the stand-in serves the namespaces that its value names', async () => {
    const values = { mode: 'acknowledge', acknowledge: { namespacePrefix: 'rabbit' } };
    expect(podOf(await render('dws-clientmount', values)).spec.containers[0].args).toContain(
      '--namespace-prefix=rabbit',
    );
  });

  test('CRDs and roles can be left out, and an empty list of peers admits nobody', async () => {
    const manifests = await render('nuxeo-pvc', {
      crds: { enabled: false },
      rbac: { create: false },
      serviceAccount: { create: false, name: 'mine' },
      networkPolicy: { enabled: true, metricsFrom: [] },
    });
    expect(manifests.map(({ kind }) => kind)).toEqual(['NetworkPolicy', 'Deployment']);
    expect(manifests[0].spec.policyTypes).toContain('Ingress');
    expect(manifests[0].spec.ingress).toBeUndefined();
    expect(podOf(manifests).spec.serviceAccountName).toBe('mine');
  });

  test.each([
    ['nuxeo-pvc', { replicas: 2 }, /replicas/],
    ['stowage', { 'volume-decorator': { logLevel: 'loud' } }, /logLevel/],
    ['stowage', { 'nuxeo-pcv': { enabled: true } }, /nuxeo-pcv/],
    ['userdata-volumes', { watchNamespaces: ['a'] }, /watchNamespaces/],
    ['dws-clientmount', {}, /needs the value mode/],
    ['nuxeo-pvc', { prometheusRule: { enabled: true } }, /needs serviceMonitor.enabled/],
    ['nuxeo-pvc', { serviceAccount: { create: false } }, /set serviceAccount.name/],
  ])('%s refuses %j, and names the cause', async (chart, values, cause) => {
    await expect(render(chart, values)).rejects.toThrow(cause);
  });

  test("the library deploys another operator, through the guide's chart", async () => {
    const chart = join(clone.folder, 'guide/chart');
    await cp(`${ROOT}docs/guide/chart`, chart, { recursive: true });
    await cp(`${CHARTS}volume-decorator/generated`, join(chart, 'generated'), { recursive: true });
    await cp(join(chart, 'generated/roles-none.yaml'), join(chart, 'generated/roles.yaml'));
    const installed = join(chart, '../node_modules/stowage/charts/stowage-library');
    await cp(join(clone.folder, 'stowage-library'), installed, { recursive: true });
    await clone.helm(['dependency', 'build', chart]);

    const manifests = await render(chart, { replicaCount: 2 });
    expect(ofKind(manifests, 'Deployment')[0].spec.replicas).toBe(2);
    expect(podOf(manifests).spec.containers).toMatchObject([
      { image: 'sandbox-operator:1.0.0', securityContext: { readOnlyRootFilesystem: true } },
    ]);
    expect(ofKind(manifests, 'Role')).toMatchObject([{ metadata: { namespace: 'home' } }]);
    expect(ofKind(manifests, 'CustomResourceDefinition')).toHaveLength(1);
  });
});
