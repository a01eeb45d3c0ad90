import { afterAll, describe, expect, test } from '@jest/globals';
import {
  ConfigMap,
  defineController,
  defineKind,
  labelSelector,
  Lease,
  ready,
  Type,
} from '@stowage/reconcile';
import { actionsOn, eventually, execute, startCluster, startProxy } from '@stowage/testing';
import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { read, Widget } from './support.ts';

const cluster = await startCluster({ controllerManager: false });
afterAll(() => cluster.stop());
const { api } = cluster;
const { edit } = actionsOn(api);

const bin = join(cluster.folder, 'notes.mjs');
await promisify(execFile)('npx', [
  '--no',
  'tsx',
  'tools/src/bundle.ts',
  'libs/reconcile/test/fixtures/program.ts',
  bin,
]);
const Note = defineKind({
  ...Widget,
  version: 'v1',
  kind: 'Note',
  plural: 'notes',
  schema: Type.Object({ spec: Type.Object({ text: Type.String() }) }),
});
const NO_PORTS = ['--metrics-bind-address=0', '--health-probe-bind-address', '0'];

function notes(...args: string[]) {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, [bin, ...args], { env: { HOME: cluster.folder } }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

describe('usage', () => {
  test('the version and the help are printed, the latter also when no mode is chosen', async () => {
    expect(await notes('--version')).toMatchObject({ code: 0, stdout: '1.2.3\n' });
    expect(await notes('copy', '--help')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('--with-class'),
    });
    for (const args of [[], ['--kubeconfig', 'path']])
      expect(await notes(...args)).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/copy.*Copies notes/),
      });
  });

  test.each([
    ['copy --colour', '--colour'],
    ['copy crsd', 'crsd'],
    ['cpoy', 'cpoy'],
    ['show k more', 'more'],
    ['rbac copy more', 'more'],
    ['crds --colour', '--colour'],
    ['rbac copy --colour', '--colour'],
    ['copy --concurrency 0', '--concurrency'],
    ['copy --log-level=loud', '--log-level'],
    ['copy --leader-elect=maybe', '--leader-elect'],
    ['copy --namespace A/b', '--namespace'],
    ['copy --metrics-bind-address 8080', '--metrics-bind-address'],
    ['idle --namespace a', '--namespace'],
    ['idle --dry-run', '--dry-run'],
    ['idle --leader-election-id x', '--leader-election-id'],
    ['--dry-run show k', '--dry-run'],
    ['show k -n A/b', '--namespace'],
    ['show', 'key'],
    ['idle', '--reason'],
  ])('"%s" exits 2 and names the flag', async (args, flag) => {
    expect(await notes(...args.split(' '))).toMatchObject({ code: 2, stderr: expect.stringContaining(flag) });
  });

  test('a service is prepared before it runs, and rbac needs neither that nor its required flags', async () => {
    expect(await notes('idle', '--reason=rain')).toMatchObject({ code: 1, stderr: 'notes: Not now: rain\n' });
    expect(await notes('rbac', 'idle')).toMatchObject({ code: 0 });
  });

  test('output that cannot be written is a failure', async () => {
    const full = execute('sh', ['-c', '"$@" crds >/dev/full', 'sh', process.execPath, bin]);
    await expect(full).rejects.toThrow(/notes: ENOSPC/);
  });

  test('rbac follows the flags, in every spelling', async () => {
    const rbac = async (...args: string[]) => (await notes('rbac', 'copy', ...args)).stdout;
    const [plain, withClass] = [await rbac(), await rbac('--with-class')];
    expect(plain).not.toContain('storageclasses');
    expect(withClass).toContain('storageclasses');
    expect(await rbac('--with-class=true')).toBe(withClass);
    expect(await rbac('--with-class', '--with-class=false')).toBe(plain);
    expect(await rbac('--namespace', 'a', '--namespace=b')).toBe(await rbac('--namespace=b,a'));
  });
});

describe('a cluster that cannot be used gives one clear line', () => {
  const failure = async (kubeconfig: string | undefined) => {
    const { code, stderr } = await notes(
      'copy',
      ...NO_PORTS,
      ...(kubeconfig ? ['--kubeconfig', kubeconfig] : []),
    );
    expect([code, stderr.split('\n').length]).toEqual([1, 2]);
    return stderr;
  };

  test('no kubeconfig', async () => {
    expect(await failure(undefined)).toMatch(/^notes: There is no kubeconfig at .*Pass --kubeconfig/);
    expect(await failure('/absent')).toMatch(/^notes: Cannot read the kubeconfig \/absent: ENOENT/);
  });

  test('a server that is down', async () => {
    const proxy = await startProxy(cluster);
    proxy.close();
    expect(await failure(proxy.kubeconfig)).toMatch(
      /^notes: Cannot reach the API server at http:\/\/127.0.0.1:\d+: .*ECONNREFUSED/,
    );
  });

  test('wrong credentials', async () => {
    const kubeconfig = join(cluster.folder, 'wrong');
    await writeFile(
      kubeconfig,
      (await readFile(cluster.kubeconfig, 'utf8')).replace(cluster.admin.token, 'wrong'),
    );
    expect(await failure(kubeconfig)).toMatch(/refused the credentials/);
  });

  test('a missing CRD, in a dry run', async () => {
    const { code, stderr } = await notes('copy', '--dry-run', '--kubeconfig', cluster.kubeconfig);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^notes: The cluster does not serve notes.example.org.*\n$/),
    ]);
  });
});

describe('a command', () => {
  const admin = `--kubeconfig=${cluster.kubeconfig}`;

  test('gets its argument and flags in any spelling, and lays out wide and control characters', async () => {
    const namespace = await cluster.namespace();
    for (const [name, show] of Object.entries({ a: '倉庫', b: 'x\n' }))
      await api.create(ConfigMap, { metadata: { namespace, name }, data: { show } });
    const spellings = [
      ['show', 'show', '-n', namespace, admin],
      ['-n', namespace, admin, 'show', 'show'],
      ['show', `-n=${namespace}`, '--ask=false', admin, '--', 'show'],
      [admin, 'show', `-n${namespace}`, 'show'],
    ];
    for (const args of spellings)
      expect(await notes(...args)).toEqual({
        code: 0,
        stdout: '倉庫      a\nx\\u000a   b\n',
        stderr: '0 forbidden\n',
      });
  });

  test('sees what the caller may list, and learns what it may not', async () => {
    await api.create(ConfigMap, { metadata: { namespace: 'default', name: 'seen' }, data: { k: 'v' } });
    const controllers = [defineController({ for: ConfigMap, reconcile: () => ready() })];
    const proxy = await startProxy(
      cluster,
      (await cluster.accountFor({ name: 'reader', controllers })).token,
    );
    const result = await notes('show', 'k', '--kubeconfig', proxy.kubeconfig).finally(() => proxy.close());
    // The classes. It may not list Notes either, but their CRD is not installed yet, so there are none.
    expect(result).toMatchObject({ code: 0, stdout: 'v   seen\n', stderr: '1 forbidden\n' });
  });

  test.each(['', 'a=1', ' a == 1 , b', 'a!=1', 'a in (1, 2),!b', 'a notin (2),b=', 'example.org/c'])(
    'the selector "%s" selects what it does for kubectl',
    async (text) => {
      const namespace = await cluster.namespace();
      for (const [i, labels] of [
        {},
        { a: '1' },
        { a: '1', b: '' },
        { a: '2', 'example.org/c': 'x' },
      ].entries())
        await api.create(ConfigMap, { metadata: { namespace, name: `m${i}`, labels } });
      const ours = await api.list(ConfigMap, { namespace, labels: labelSelector(text) });
      const theirs = await cluster.kubectl('get', 'cm', '-n', namespace, '-l', text, '-oname');
      expect(ours.map(({ metadata }) => `configmap/${metadata.name}`)).toEqual(theirs.trim().split('\n'));
    },
  );

  test.each(['a=1,', 'a in 1', 'a>1', 'a=b=c'])('the selector "%s" is refused', (text) => {
    expect(() => labelSelector(text)).toThrow('Expected a label selector');
  });

  test('takes no pipe for a yes', async () => {
    expect(await notes('show', 'k', '--ask', admin)).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('no terminal'),
    });
  });
});

describe('installed from its own crds and rbac', () => {
  async function install(...flags: string[]) {
    const namespace = await cluster.namespace();
    const args = ['copy', '--namespace', namespace, '--leader-election-namespace', namespace, ...flags];
    await cluster.apply((await notes('crds')).stdout);
    await cluster.kubectl('create', 'serviceaccount', 'notes', '-n', namespace);
    await cluster.apply((await notes('rbac', ...args, '--service-account', `${namespace}/notes`)).stdout);
    const proxy = await startProxy(
      cluster,
      (await cluster.kubectl('create', 'token', 'notes', '-n', namespace)).trim(),
    );
    const metadata = { namespace, name: namespace };
    await eventually(() => api.create(Note, { metadata, spec: { text: 'one\u001b[2J' } }));
    const all = [...args, ...NO_PORTS, '--kubeconfig', proxy.kubeconfig];
    const copied = (text: RegExp) =>
      eventually(async () => expect((await read(api, ConfigMap, metadata)).data?.['text']).toMatch(text));
    return {
      metadata,
      proxy,
      args: all,
      copied,
      start: (...more: string[]) => cluster.spawn([process.execPath, bin, ...all, ...more]),
    };
  }

  test('it works, logs JSON, and on SIGTERM lets go of the lease and exits 0', async () => {
    const { metadata, start, copied, proxy } = await install('--leader-elect', '--prefix=>');
    const program = start();
    await copied(/^>one/);
    expect(await program.stop('SIGTERM')).toBe(0);
    expect((await read(api, Lease, { ...metadata, name: 'notes' })).spec?.holderIdentity).toBe('');
    const entries = program
      .output()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(entries).toContainEqual(
      expect.objectContaining({
        level: 'info',
        message: 'Copying',
        controller: 'note',
        text: '>one\u001b[2J',
      }),
    );
    proxy.close();
  });

  test('it logs readable text without control characters, and exits 1 when it loses the lease', async () => {
    const { metadata, start, copied, proxy } = await install('--leader-elect=true');
    const program = start('--log-format', 'text');
    await copied(/^one/);
    await edit(Lease, { ...metadata, name: 'notes' }, { spec: { holderIdentity: 'another' } });
    expect(await program.exited).toBe(1);
    expect(program.output()).toMatch(
      /^\d\d:\d\d:\d\d INFO {2}Copying controller=note key=\S+ text=one\\u001b\[2J$/m,
    );
    expect(program.output()).toMatch(/notes: Lost the lease \S+\n$/);
    proxy.close();
  });

  test('--dry-run prints each change as the server sees it, says what it could not check, and writes nothing', async () => {
    const { metadata, args, start, copied, proxy } = await install('--leader-elect', '--with-class');
    const key = `${metadata.namespace}/${metadata.name}`;
    const plan = async () => {
      proxy.requests.length = 0;
      const { code, stdout, stderr } = await notes(...args, '--dry-run');
      expect([code, stderr, proxy.writes]).toEqual([0, '', []]);
      expect(stdout).not.toMatch(/secret |c2VjcmV0/);
      expect(stdout).not.toContain('\u001b');
      return stdout;
    };
    const first = await eventually(plan);
    expect(first).toContain(`create ConfigMap ${key}\n  +apiVersion: v1\n`);
    expect(first).toContain('  +volumeBindingMode: Immediate\n');
    expect(first).toContain(`update Note ${key} (the server checked this without the change above)\n`);
    expect(first).toContain(`event on Note ${key}: Normal Copied`);
    expect(first).toMatch(/5 changes. Steps that depend on these are not shown. Nothing was written.\n$/);

    const program = start();
    await edit(Note, metadata, { spec: { text: 'two' } });
    await copied(/^two$/);
    expect(await program.stop('SIGTERM')).toBe(0);
    expect(proxy.writes).not.toEqual([]);
    expect(await plan()).toMatch(/No changes. Nothing was written.\n$/);

    await edit(Note, metadata, { spec: { text: 'three' } });
    const second = await plan();
    expect(second).toMatch(
      new RegExp(`update ConfigMap ${key}\n(.*\n)*  -  text: two\n  \\+  text: three\n`),
    );
    expect(second).toContain('  -  text: hidden\n  +  text: hidden (new)\n');
    expect(second).toContain(`delete StorageClass ${metadata.name}\n`);
    expect(second).toContain(
      `create StorageClass ${metadata.name} (the server could not check this, since StorageClass ${metadata.name} would first be deleted)`,
    );

    await api.delete(Note, await read(api, Note, metadata));
    expect(await plan()).toContain(`delete Note ${key}\n`);
    proxy.close();
  });
});
