// The plugin as kubectl runs it.
import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import { execute, startCluster } from '@stowage/testing';
import { binOf } from '@stowage/tools';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CLAIM_SPEC } from './moves.ts';
import { setManifest } from './sets.ts';

const cluster = await startCluster({ controllerManager: false });
afterAll(() => cluster.stop());

const { bin } = JSON.parse(await readFile(new URL('../package.json', import.meta.url), 'utf8'));
const bins = join(cluster.folder, 'bins');
await mkdir(bins);
for (const [name, file] of Object.entries<string>(bin))
  await symlink(fileURLToPath(new URL(`../${file}`, import.meta.url)), join(bins, name));
const env = {
  PATH: [bins, dirname(process.execPath)].join(delimiter),
  HOME: cluster.folder,
  KUBECONFIG: cluster.kubeconfig,
};
const kubectl = (...args: string[]) => execute(cluster.programs.kubectl, args, { env, cwd: cluster.folder });

await cluster.kubectl('create', 'namespace', 'shop');
await cluster.api.create(StorageClass, { metadata: { name: 'fast' }, provisioner: 'example.org/none' });
for (const [namespace, name] of [
  ['shop', 'orders'],
  ['shop', 'uploads'],
  ['default', 'scratch'],
] as const)
  await cluster.api.create(PersistentVolumeClaim, { metadata: { namespace, name }, spec: CLAIM_SPEC });
await cluster.apply([setManifest('shop')]);

test('the help has an example of each command, and each example is accepted', async () => {
  await writeFile(join(cluster.folder, 'class.txt'), 'student-1');
  const help = await kubectl('stowage', '--help');
  expect(help).toMatch(/^Usage: kubectl stowage /);
  const commands = [
    'report',
    'grow',
    'migrate',
    'undo',
    'cleanup',
    'restore',
    'homes list',
    'homes adopt',
    'homes release',
    'homes rename',
    'homes grow',
    'homes purge',
    'homes migrate',
  ];
  for (const command of commands) {
    expect(help).toContain(`\n  kubectl stowage ${command}`);
    const examples = (await kubectl('stowage', ...command.split(' '), '--help')).match(
      /(?<=^ {2}kubectl ).*?(?= > |$)/gm,
    )!;
    for (const example of examples)
      await expect(kubectl(...example.split(' '), '--context=absent')).rejects.toThrow(
        /kubectl-stowage: .*"absent"/,
      );
  }
});

test('it reports, and lists homes, with flags on either side of the command', async () => {
  expect(await kubectl('stowage', '-n', 'shop', 'report', '--usage-source=none')).toMatch(
    /orders[^]*uploads/,
  );
  await cluster.apply(await execute(binOf('userdata-volumes'), ['crds']));
  await cluster.kubectl('wait', '--for=condition=Established', 'crd', '--all');
  const receipt = (pool: string) => ({
    ...{ apiVersion: 'stowage.dev/v1alpha1', kind: 'UserVolumeReceipt', metadata: { name: pool } },
    spec: { pool, user: 'student', volumeName: pool },
  });
  await cluster.apply([receipt('homes'), receipt('others')]);
  const pools = async (...args: string[]) =>
    JSON.parse(await kubectl('stowage', 'homes', '-o', 'json', 'list', ...args)).map(({ pool }) => pool);
  expect([await pools(), await pools('others')]).toEqual([['homes', 'others'], ['others']]);
});

test("the argument USER is not kubectl's --user", async () => {
  await expect(kubectl('stowage', 'homes', 'purge', 'homes', 'nobody', '--user=stowage')).rejects.toThrow(
    /on record for user "nobody"/,
  );
});

test.each([
  ['', /Usage: kubectl stowage \[/],
  ['homes', /Usage: kubectl stowage homes /],
  ['reprot', /unknown command 'reprot'[^]*Did you mean report/],
  ['homes list a b', /Unexpected argument "b"/],
  ['migrate', /Missing the name of a claim/],
  ['migrate orders --from-class=fast', /go only with --all/],
  ['migrate --all --from-class=slw --to-class=fast', /There is no StorageClass slw, and no claim names it/],
  ['grow sts/db -n shop --size=2Gi --template=wal', /has no claim template wal. It has data/],
])('"%s" is refused with what is missing', async (words, message) => {
  await expect(kubectl('stowage', ...words.split(' ').filter(Boolean))).rejects.toThrow(message);
});

test.each([
  ['', ['report', 'grow', 'migrate', 'undo', 'cleanup', 'restore', 'homes']],
  ['homes p', ['purge']],
  ['migrate ', ['scratch']],
  ['grow -n shop ', ['orders', 'uploads', 'sts/db']],
  ['-n=shop migrate --yes u', ['uploads']],
  ['migrate orders ', []],
  ['migrate -n sh', ['shop']],
  ['migrate orders --to-class ', ['fast']],
  ['migrate orders --to-class=f', ['fast']],
  ['migrate --to-', ['--to-class', '--to-attributes-class', '--to-node', '--to-zone']],
  ['report -o j', ['json']],
  ['migrate --context absent ', []],
])('"%s" completes to %j', async (words, candidates) => {
  const lines = (await kubectl('__complete', 'stowage', ...words.split(' '))).trimEnd().split('\n');
  expect(lines.slice(0, -1).map((line) => line.split('\t')[0])).toEqual(candidates);
});
