// Installs the committed HEAD as users do. Changes that are not committed are not seen.
import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  ensurePrograms,
  eventually,
  execute,
  startCluster,
  startProvisioner,
  type Cluster,
} from '@stowage/testing';
import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LIBRARIES } from '../src/package/names.ts';
import { HELM_3 } from '../src/toolsets.ts';
import { CONTROLLER_NAMES, CONTROLLERS, ROOT, type ControllerName } from '../src/workspace.ts';
import { env, run, scratchFolder } from './package/outside.ts';

/** How many of a controller's examples to apply, and `kubectl wait` for what it then does. */
const EFFECTS: Record<ControllerName, [number, ...string[]]> = {
  'userdata-volumes': [2, '--for=condition=Ready uservolumerequests --all -n research'],
  'nuxeo-pvc': [1, '--for=create pvc/archive-data -n nuxeo'],
  'kubevirt-csi-tenant': [1, '--for=create storageclass/kubevirt-standard'],
  'volume-decorator': [1, '--for=create persistentvolumeclaimruntime/uploads -n shop'],
  'dws-clientmount': [
    1,
    '--for=jsonpath={.status.mounts[0].ready}=true clientmount/job-scratch -n compute-01',
  ],
  'claim-autogrow': [
    1,
    '--for=create pvc/data-db-1 -n ledger',
    '--for=jsonpath={.status.capacity.storage}=3Gi pvc/data-db-1 -n ledger',
  ],
};

const scratch = await scratchFolder();
const clone = join(scratch, 'clone');

beforeAll(async () => {
  await run(scratch, 'git', 'clone', '--quiet', ROOT, clone);
  await run(clone, 'npm', 'ci');
});

test('`npm ci` builds what the package offers, changes no file, and leaves nothing to install', async () => {
  const { bin, exports } = JSON.parse(await readFile(join(clone, 'package.json'), 'utf8'));
  const libraries = ['./reconcile', './claims', './testing'].map((name) => exports[name].default);
  expect([...Object.values(bin), ...libraries].filter((file) => !existsSync(join(clone, file)))).toEqual([]);

  const witness = join(clone, 'node_modules', '.witness');
  await writeFile(witness, '');
  await run(clone, 'node', 'tools/install.js');
  expect(existsSync(witness)).toBe(true);
  expect(await run(clone, 'git', 'status', '--porcelain')).toBe('');
});

async function tarball() {
  const [{ filename }] = JSON.parse(await run(clone, 'npm', 'pack', '--json', '--pack-destination', scratch));
  return join(scratch, filename);
}

async function installInto(project: string, ...specifiers: string[]) {
  await mkdir(project);
  await writeFile(join(project, 'package.json'), '{ "type": "module" }');
  await run(project, 'npm', 'install', ...specifiers);
}

describe('installed from a tarball', () => {
  const project = join(scratch, 'tarball');
  const bins = join(project, 'node_modules/.bin');
  const installed = (name: ControllerName) => join(bins, `stowage-${name}`);

  beforeAll(async () => {
    const { devDependencies } = JSON.parse(await readFile(join(clone, 'package.json'), 'utf8'));
    const tools = ['typescript', 'tsx', 'esbuild', '@types/node'].map(
      (name) => `${name}@${devDependencies[name]}`,
    );
    await installInto(project, await tarball(), ...tools);
    await cp(join(clone, 'docs/guide'), project, { recursive: true });
    await cp(join(clone, 'docs/examples'), join(project, 'test'), { recursive: true });
  });

  test('it is the same as from git', async () => {
    await installInto(join(scratch, 'git'), `git+${pathToFileURL(clone).href}`);
    const folders = ['tarball', 'git'].map((source) => join(source, 'node_modules/stowage'));
    expect(await run(scratch, 'diff', '--recursive', '--brief', ...folders)).toBe('');
  });

  test('the bins are the bundles of the build, and no other', async () => {
    const { bin } = JSON.parse(await readFile(join(project, 'node_modules/stowage/package.json'), 'utf8'));
    const plugins = ['kubectl-stowage', 'kubectl_complete-stowage'];
    expect(Object.keys(bin).sort()).toEqual(
      [...CONTROLLER_NAMES.map((name) => `stowage-${name}`), ...plugins].sort(),
    );
    for (const [name, file] of Object.entries<string>(bin)) {
      const built = await readFile(join(clone, file));
      expect([name, built.equals(await readFile(join(bins, name)))]).toEqual([name, true]);
    }
  });

  async function reconciles(cluster: Cluster, name: ControllerName) {
    const [count, ...effects] = EFFECTS[name];
    const crds = await run(project, installed(name), 'crds');
    if (crds) await cluster.apply(crds);
    const examples = join(clone, 'packages', name, 'examples');
    for (const file of (await readdir(examples)).filter((file) => /^\d/.test(file)).slice(0, count)) {
      await eventually(() => cluster.kubectl('apply', '--filename', join(examples, file)));
    }
    const unheard = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];
    const bin = cluster.spawn([installed(name), ...CONTROLLERS[name], ...unheard]);
    for (const effect of effects)
      await cluster.kubectl('wait', '--timeout=90s', ...effect.split(' ')).catch((error) => {
        throw new Error(`${error.message}\n${bin.output()}`);
      });
    expect([name, await bin.stop('SIGTERM')]).toEqual([name, 0]);
  }

  test('each bin reconciles its example, and kubectl finds the plugin', async () => {
    const cluster = await startCluster();
    try {
      await startProvisioner(cluster);
      for (const name of CONTROLLER_NAMES) await reconciles(cluster, name);
      const plugin = (...args: string[]) =>
        execute(cluster.programs.kubectl, ['stowage', ...args, `--kubeconfig=${cluster.kubeconfig}`], {
          env: { ...env, PATH: [bins, env.PATH].join(delimiter) },
        });
      expect(await plugin('report', '-n', 'shop')).toContain('uploads');
      await expect(plugin('migrate', 'absent', '-n', 'shop', '--to-class=local')).rejects.toThrow(
        /kubectl-stowage: .*absent/,
      );
    } finally {
      await cluster.stop();
    }
  });

  test("the guide's operator compiles under strict TypeScript, as does each export, and no types are `any`", async () => {
    const cases = await readFile(join(clone, 'tools/test/package/types.ts'), 'utf8');
    await writeFile(join(project, 'test/types.ts'), cases.replace('../../../docs/guide/', '../'));
    // A type of the same name can hide a value.
    for (const library of LIBRARIES) {
      const list = `console.log(Object.keys(await import('stowage/${library}')).join())`;
      const names = await run(project, 'node', '--input-type=module', '--eval', list);
      await writeFile(
        join(project, `test/${library}.ts`),
        `import { ${names} } from 'stowage/${library}';\nexport default [${names}];`,
      );
    }
    expect(await run(project, 'npx', 'tsc')).toBe('');
  });

  test("the guide's operator and the example pass their tests", async () => {
    const report = await run(
      project,
      'npx',
      'tsx',
      '--test',
      '--test-reporter=tap',
      'test/sandboxes.ts',
      'test/secret-copy/test.ts',
    );
    expect(report).toMatch(/^# pass 3$/m);
  });

  test("the guide's operator bundles, and its chart renders with its CRD and roles", async () => {
    const { helm } = await ensurePrograms(HELM_3);
    const PATH = [dirname(helm), env.PATH].join(delimiter);
    // Without the user's repositories, which `helm dependency update` would fetch.
    await execute('sh', ['build.sh'], { cwd: project, env: { ...env, PATH, HELM_CONFIG_HOME: scratch } });
    const manifests = await run(project, helm, 'template', 'chart', '--kube-version=1.34.0');
    for (const text of ['name: sandboxes.example.org', '- volumesnapshots', 'sandbox-operator:1.0.0'])
      expect(manifests).toContain(text);
  });
});
