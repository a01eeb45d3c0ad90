import { afterAll, expect, test } from '@jest/globals';
import { conditionOf, ConfigMap, PersistentVolume, Pod, StorageClass } from '@stowage/reconcile';
import { eventually, startCluster, startProvisioner, startProxy } from '@stowage/testing';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connectAs } from '../../../libs/reconcile/src/cli/command.ts';
import { UserVolumePool, UserVolumeRequest } from '../src/api.ts';
import { homeAt, recentSights } from '../src/commands/survey.ts';
import { keyFor, LAST_GIVEN, LAST_USED, NO_RECORD, OWN_SIZE, PURGE_AFTER } from '../src/core/keys.ts';
import { Session } from '../src/kvdi/api.ts';
import { binOn } from './bin.ts';
import { actorsOn, operator, template } from './fixtures.ts';
import { allCrds, kvdiOn } from './kvdi-fixtures.ts';

const cluster = await startCluster({ crds: allCrds });
afterAll(() => cluster.stop());
await startProvisioner(cluster);
const manager = await cluster.run({ ...operator, metricsAddress: '127.0.0.1:0' });

const { run, succeeds, fails } = await binOn(cluster);
const { api } = cluster;
const { ask, claim, createPool, edit, gone, parked, parkedHome, receiptOf, remove } = actorsOn(api);
const { runPod, served, told, visit, volume, volumesOf } = actorsOn(api);

async function setUp(spec = {}) {
  const kvdi = await kvdiOn(cluster);
  const pool = (await createPool(kvdi.name, { claimTemplate: kvdi.userdataSpec, ...spec })).metadata.name;
  return { ...kvdi, pool, user: (user: string) => ({ pool, user }) };
}
const annotate = (name: string, annotations: Record<string, string>) =>
  edit(PersistentVolume, { name }, { metadata: { annotations } });
const marksOn = ({ metadata }) =>
  Object.keys({ ...metadata.annotations, ...metadata.labels }).filter((key) => key.includes('stowage.dev/'));
const results = async (...args: string[]) => {
  const { code, stdout } = await run([...args, '-o', 'json']);
  return [code, JSON.parse(stdout).map(({ claim, user, result }) => `${claim ?? user} ${result}`)];
};
const LONG_AGO = '2020-01-01T00:00:00Z';
const leftAt = (name: string, time = LONG_AGO) =>
  annotate(name, { [LAST_USED]: time, [LAST_GIVEN]: LONG_AGO });
const idleIn = async (pool: string) =>
  JSON.parse(await succeeds('list', pool, '--idle-for=90d', '-o=json')).map(({ user }) => user);

test.concurrent("adopt --all takes each user's one claim, and says why it leaves the others", async () => {
  const { here, there, pool, user, oldClaim } = await setUp();
  const hubs = (name: string, username?: string, more = {}) =>
    oldClaim(here, 'hub', { name, annotations: { ...(username && { username }), ...more } });
  const [ada, bob] = await Promise.all([
    hubs('ada', 'Äda @1'),
    hubs('bob', 'bob'),
    hubs('bob-gpu', 'bob', { servername: 'gpu' }),
    hubs('database'),
    hubs('eve', 'eve'),
  ]);
  const eves = await parkedHome(there, user('eve'));
  const args = ['adopt', pool, '--all', '-n', here, '--user-from-annotation=username'];
  const { stdout } = await run([...args, '--dry-run']);
  expect(stdout).toMatch(/^ada +Äda @1 +Adopt volume .*\nbob +bob +Refused: The user has several claims/m);
  expect(await volumesOf(user('Äda @1'))).toEqual([]);

  expect(await results(...args, '--skip-annotation=servername', '--yes')).toEqual([
    1,
    ['ada Done', 'bob Done', 'bob-gpu Skipped', 'database Skipped', 'eve Refused'],
  ]);
  expect(await Promise.all(['Äda @1', 'bob', 'eve'].map(user).map(volumesOf))).toEqual([
    [ada.volumeName],
    [bob.volumeName],
    [eves],
  ]);
});

test.concurrent('rename gives the home to the new name alone, once nothing holds it', async () => {
  const { here, there, pool, user } = await setUp({ retainClaims: true });
  const request = await ask(here, user('old'));
  const name = await served(request);
  const other = await served(await ask(there, user('taken'), 'taken'));
  await fails(['rename', pool, 'old', 'new', '--yes'], `held by UserVolumeRequest ${here}/home`);
  await remove(UserVolumeRequest, request);
  await fails(['rename', pool, 'old', 'taken', '--yes'], `is volume ${other}`);

  await succeeds('rename', pool, 'old', 'new', '--yes');
  expect(await served(await ask(here, user('old')))).not.toBe(name);
  expect(await served(await ask(there, user('new')))).toBe(name);
});

test.concurrent('release leaves a plain claim, in place under a pod or made anew', async () => {
  const { here, there, pool, user, oldClaim } = await setUp();
  const [request, other] = [await ask(here, user('alpha')), await oldClaim(there, 'hub', { name: 'other' })];
  const used = await served(request);
  await runPod(request, 'notebook', 'node');
  await remove(UserVolumeRequest, request);
  const away = await parkedHome(there, user('beta'));
  await fails(['release', pool, 'alpha', `--claim=${there}/new`, '--yes'], `held by Pod ${here}/notebook`);
  await fails(['release', pool, 'beta', `--claim=${there}/${other.name}`, '--yes'], 'is not for volume');

  await fails(['release', pool, 'beta', '--yes'], 'Pass --claim', 2);

  await succeeds('release', pool, 'alpha', '--yes');
  await succeeds('release', pool, 'beta', `--claim=${there}/new`, '--yes');
  const fresh = { namespace: there, name: 'new' };
  await eventually(async () => (await claim(fresh)).status?.phase === 'Bound');
  expect([(await claim(request)).spec?.volumeName, (await claim(fresh)).spec?.volumeName]).toEqual([
    used,
    away,
  ]);
  const objects = await Promise.all([claim(request), claim(fresh), volume(used), volume(away)]);
  expect(objects.flatMap(marksOn)).toEqual([]);
  expect(await served(await ask(there, user('beta')))).not.toBe(away);
  await told(await ask(here, user('alpha')), 'ClaimNameTaken');
});

test.concurrent('release does not report a volume as given to a claim that is gone', async () => {
  const { here, pool, user } = await setUp();
  const name = await parkedHome(here, user('alpha'));
  await annotate(name, NO_RECORD);
  await fails(['release', pool, 'alpha', `--claim=${here}/new`, '--yes'], `restore ${name} --as ${here}/new`);
});

test.concurrent('a home that is opened, renamed, adopted or brought back is idle no longer', async () => {
  const { here, pool, user } = await setUp();
  const users = ['adopted', 'away', 'back', 'opened', 'renamed'];
  const names = [];
  for (const each of users) names.push(await parkedHome(here, user(each)));
  await Promise.all(names.map((name) => leftAt(name)));
  await eventually(async () => expect(await idleIn(pool)).toEqual(users));

  await succeeds('adopt', pool, 'adopted', '--volume', names[0], '--yes');
  await served(await ask(here, user('back')));
  await succeeds('purge', pool, 'opened', '--after=30d', '--yes');
  await succeeds('purge', pool, 'opened', '--abort', '--yes');
  await succeeds('rename', pool, 'renamed', 'new', '--yes');
  await eventually(async () => expect(await idleIn(pool)).toEqual(['away']));
  await fails(['list', '--pool=hoems', '-o=json'], 'UserVolumePool hoems does not exist');
});

test.concurrent(
  "a request's own size is noted, so that the template's does not make it too small",
  async () => {
    const { here, user } = await setUp();
    const request = await ask(here, user('alpha'));
    const name = await served(request);
    const noted = async () => (await volume(name)).metadata.annotations?.[OWN_SIZE];
    expect(await noted()).toBeUndefined();
    await ask(here, { ...user('alpha'), size: '1Gi', claimName: request.name }, 'sized');
    await remove(UserVolumeRequest, request);
    await eventually(async () => expect(await noted()).toBe('true'));
  },
);

test.concurrent('only a pod is a use, and list and purge choose by it', async () => {
  const { here, pool, user } = await setUp();
  const [away, waiting, recent, never] = await Promise.all(
    ['away', 'waiting', 'recent', 'never'].map((name) => ask(here, user(name), name)),
  );
  const [a, w, r] = await Promise.all([away, waiting, recent, never].map((request) => served(request!)));
  await leftAt(a!, '2021-01-01T00:00:00Z');
  await leftAt(w!);
  await leftAt(r!);
  await visit(recent!, r!);
  for (const request of [away, recent, never]) await remove(UserVolumeRequest, request!);
  await parked(a!);

  const { stdout, stderr } = await run(['list', '--pool', pool, '--idle-for=90d', '--sort-by=last-used']);
  expect(stdout).toMatch(/^POOL.*\n.* waiting .* Requested .* 2020-.*\n.* away .* Parked .* 2021-.*\n$/);
  expect(stderr).toBe('2 homes, 2Gi in all: 1 Requested, 1 Parked.\n');
  expect(await results('purge', pool, '--idle-for=90d', '--yes')).toEqual([
    1,
    ['away Done', 'waiting Refused'],
  ]);
  expect([await volume(a!), await receiptOf(user('away'))]).toEqual([undefined, undefined]);
});

test.concurrent('a closed home is served to nobody, can be opened, and is else erased in time', async () => {
  const { here, there, pool, user } = await setUp({ retainClaims: true });
  const requests = [await ask(here, user('stays')), await ask(there, user('goes'))];
  const [stays, goes] = await Promise.all(requests.map(served));
  for (const request of requests) await remove(UserVolumeRequest, request);
  const files = (await volume(goes!)).spec!.hostPath!.path;
  const list = join(cluster.folder, 'class.txt');
  await writeFile(list, '\uFEFFstays\r\ngoes\r\n\r\ngoes\r\nstays \r\n');

  const close = (after: string) => results('purge', pool, '--users-from', list, '--after', after, '--yes');
  expect(await close('30d')).toEqual([1, ['stays Done', 'goes Done', 'stays  Refused']]);
  expect(await close('1d')).toEqual([1, ['stays Skipped', 'goes Skipped', 'stays  Refused']]);
  await Promise.all([parked(stays!), parked(goes!)]);
  const [returns, late] = [await ask(here, user('stays')), await ask(there, user('goes'))];
  await told(returns, 'Closed', 'erased after');
  await succeeds('purge', pool, 'stays', '--abort', '--yes');
  expect(await served(returns)).toBe(stays);

  await annotate(goes!, { [PURGE_AFTER]: `${new Date(Date.now() + 2000).toISOString().slice(0, 19)}Z` });
  await gone(PersistentVolume, { name: goes! });
  await eventually(() => !existsSync(files));
  expect(await served(late)).not.toBe(goes);
});

test.concurrent("kvdi's map follows a rename and a delayed purge", async () => {
  const { here, mapRef, create, owner, start, mounted, mapIs } = await setUp();
  await create();
  const session = await start(here, 'old');
  const { volumeName } = await mounted(here, 'old');
  await mapIs({ old: volumeName });
  await remove(Session, session);
  await parked(volumeName);
  await succeeds('rename', owner('old').pool, 'old', 'new', '--yes');
  await mapIs({ new: volumeName });
  await succeeds('purge', owner('new').pool, 'new', '--after=1d', '--yes');
  await annotate(volumeName, { [PURGE_AFTER]: LONG_AGO });
  await gone(PersistentVolume, { name: volumeName });
  expect([(await api.get(ConfigMap, mapRef))?.data, await receiptOf(owner('new'))]).toEqual([
    undefined,
    undefined,
  ]);
});

test.concurrent(
  'grow reaches a home in use at once and a parked one later, and the pool counts',
  async () => {
    const { here, there, pool, user } = await setUp({ maxSize: '2Gi' });
    const request = await ask(here, user('alpha'));
    await served(request);
    const pod = await runPod(request, 'notebook', 'node');
    await parkedHome(there, user('beta'));
    const hasSize = (ref, storage: string) =>
      eventually(async () => expect((await claim(ref)).status?.capacity).toEqual({ storage }));
    const says = (status: object, reason: string, message = '') =>
      eventually(async () => {
        const found = await api.get(UserVolumePool, { name: pool });
        expect([found?.status, conditionOf(found, 'Ready')]).toMatchObject([
          status,
          { reason, message: expect.stringContaining(message) },
        ]);
      });

    expect(await succeeds('grow', pool, 'alpha', '--size=5Gi', '--yes')).toContain('grows to 5Gi now');
    await hasSize(request, '5Gi');
    expect(await succeeds('grow', pool, 'beta', '--size=3Gi', '--yes')).toContain('at its next use');
    await says({ homes: 2, inUse: 1, parked: 1, growing: 0, tooSmall: 1, totalSize: '6Gi' }, 'Ready');
    await eventually(async () => {
      const metrics = await (await fetch(`http://127.0.0.1:${manager.ports.metrics}/metrics`)).text();
      expect(metrics).toContain(`stowage_userdata_homes_by_state{pool="${pool}",state="tooSmall"} 1`);
      expect(metrics).toContain(`stowage_userdata_homes_capacity_bytes{pool="${pool}"} ${6 * 2 ** 30}`);
    });

    await edit(StorageClass, { name: pool }, { allowVolumeExpansion: false });
    await says({}, 'CannotGrow', `1 home is too small, and StorageClass ${pool} does not allow expansion`);
    await fails(['grow', pool, 'alpha', '--size=6Gi', '--yes'], 'does not allow expansion');
    await edit(StorageClass, { name: pool }, { allowVolumeExpansion: true });
    const returns = await ask(there, user('beta'));
    await served(returns);
    await hasSize(returns, '3Gi');
    await remove(Pod, pod.metadata);
    await edit(
      UserVolumePool,
      { name: pool },
      { spec: { claimTemplate: { ...template, storageClassName: 'dsik' } } },
    );
    await says({ inUse: 0, tooSmall: 0, totalSize: '8Gi' }, 'ClassMissing', 'StorageClass dsik');
  },
);

test.concurrent('a command plans again if its volume changes just before the write', async () => {
  const { here, pool, user } = await setUp();
  const name = await parkedHome(here, user('alpha'));
  const proxy = await startProxy(cluster);
  const despiteConflict = async (...args: string[]) => {
    proxy.inject({ verb: 'patch', resource: 'persistentvolumes' }, { status: 409 });
    expect(await run([...args, '--yes'], proxy.kubeconfig)).toMatchObject({ code: 0 });
    return (await volume(name)).metadata.annotations;
  };
  expect(await despiteConflict('purge', pool, 'alpha', '--after=1d')).toHaveProperty([PURGE_AFTER]);
  expect(await despiteConflict('purge', pool, '--abort')).not.toHaveProperty([PURGE_AFTER]);

  await succeeds('release', pool, 'alpha', `--claim=${here}/plain`, '--yes');
  await eventually(async () => (await claim({ namespace: here, name: 'plain' })).status?.phase === 'Bound');
  await despiteConflict('adopt', pool, 'beta', `--claim=${here}/plain`);
  expect(await volumesOf(user('beta'))).toEqual([name]);
  await proxy.close();
});

test.concurrent('a long batch comes to see a request that was made after it began', async () => {
  const { here, user } = await setUp();
  const { kubeconfig } = cluster;
  const look = recentSights(await connectAs('test', { kubeconfig }, new AbortController().signal));
  const requesters = async () => (await homeAt(keyFor(user('late')), (await look()).reader)).requesters;
  expect(await requesters()).toEqual([]);
  await ask(here, user('late'));
  await eventually(async () => expect(await requesters()).toHaveLength(1), { withinMs: 90_000 });
});
