// Follows packages/userdata-volumes/jupyterhub.md with the real chart, hub, KubeSpawner and servers.
import { beforeAll, expect, test } from '@jest/globals';
import { PersistentVolume, Pod } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { actorsOn, UserVolumeRequest } from '../../packages/userdata-volumes/test/fixtures.ts';
import { BUSYBOX } from '../../tools/src/cluster/real-cluster.ts';
import { HELM_4 } from '../../tools/src/toolsets.ts';
import { api, cluster, errorsLoggedIn, kubectl, restrictedNamespace } from '../support.ts';
import { PATIENCE } from '../workloads.ts';
import { deploy, follow, killHub, NAMESPACE, reviveHub } from './chart.ts';
import { newUser } from './users.ts';

const SYSTEM = 'stowage';
const COMMON = ['values.yaml', 'named-servers.yaml', 'other-namespaces.yaml'];

async function homeOf(user: string) {
  const [name = ''] = await actorsOn(api).volumesOf({ pool: 'jupyterhub', user });
  return (await api.get(PersistentVolume, { name }))!;
}
const claimOf = async (user: string) => (await homeOf(user)).spec!.claimRef!;
const parked = (user: string) =>
  eventually(async () => expect((await claimOf(user)).name).toMatch(/^parked:/), PATIENCE);
const podsOf = async (user: string) =>
  (await api.list(Pod)).filter(({ metadata }) => metadata.annotations?.['hub.jupyter.org/username'] === user);
const requestsOf = async (user: string) =>
  (await api.list(UserVolumeRequest)).filter(({ spec }) => spec.user === user);

async function withFile(user: string, name = '') {
  const server = (await newUser(user))(name);
  await server.start();
  await server.write(name || 'thesis');
  await server.stop();
}

beforeAll(async () => {
  const helm = await cluster.helm(HELM_4);
  await restrictedNamespace(SYSTEM);
  await helm('dependency', 'build', 'charts/userdata-volumes');
  await helm('install', 'homes', 'charts/userdata-volumes', '-n', SYSTEM, '--wait');
  await kubectl('create', 'namespace', NAMESPACE);
  await deploy('named-servers.yaml', 'other-namespaces.yaml');
  await withFile('student-1');
  await withFile('student-1', 'gpu');

  await follow('Set it up');
  await follow('An existing hub');
  await withFile('missed');
  await follow('A namespace per course');
  await deploy(...COMMON, 'courses.yaml');
});

test("an existing hub's users find their files, and one whose claim was missed gets no empty home", async () => {
  expect((await (await newUser('missed'))().refusal('physics')).page).toContain('(NotAdopted)');
  await follow('An existing hub');
  for (const user of ['student-1', 'missed']) {
    const server = (await newUser(user))();
    await server.start('physics');
    expect(await server.files()).toEqual(['thesis']);
    await server.stop();
    await parked(user);
  }
  // The page's way back is from the hub's namespace.
  await withFile('student-1');
});

test('a file follows its user to another course, and a second user never sees it', async () => {
  // KubeSpawner drops all that tells these two apart, but for a hash.
  const names = ['étudiant.1@example.org', 'ètudiant.1@example.org'];
  const [first, second] = [(await newUser(names[0]))(), (await newUser(names[1]))()];
  await first.start();
  await first.write('thesis');
  expect((await claimOf(names[0])).namespace).toBe(NAMESPACE);
  await first.stop();

  await Promise.all([first.start('physics'), second.start()]);
  expect((await claimOf(names[0])).namespace).toBe('physics');
  expect(await first.files()).toEqual(['thesis']);
  expect(await second.files()).toEqual([]);
  await Promise.all([first.stop(), second.stop()]);
  await Promise.all(names.map(parked));
});

test.each([
  ['punctuation', `{username} o'"<b>$(x)--%2f`],
  ['no Latin letter', '学生'],
  ['255 characters', 'x'.repeat(255)],
])('a name with %s gets a home under that very name', async (_, user) => {
  const server = (await newUser(user))();
  await server.start();
  await server.stop();
  await parked(user);
});

test('named servers share the home on one node, and one in another course is told who holds it', async () => {
  const server = await newUser('named');
  await server().start();
  await server().write('thesis');
  await server('second').start();
  expect(new Set((await podsOf('named')).map(({ spec }) => spec!.nodeName)).size).toBe(1);
  await server().stop();
  expect(await server('second').files()).toEqual(['thesis']);

  const { message, page } = await server('third').refusal('physics');
  for (const text of [message, page]) expect(text).toMatch(/\(HeldElsewhere\).* Pod jupyter-named--second/);
  // A refused request must not take the home when its turn comes.
  expect(await requestsOf('named')).toHaveLength(1);
  await server('second').stop();
  await parked('named');
});

test('a user whose home is lost reads why, and their retries do not stop the hub', async () => {
  const server = (await newUser('lost'))();
  await server.start();
  await server.stop();
  await parked('lost');
  const { name } = (await homeOf('lost')).metadata;
  await kubectl('delete', 'persistentvolume', name);

  // The chart's hub exits 2 s after the fifth failure in a row.
  for (let retry = 0; retry < 6; retry++) {
    const { message, page } = await server.refusal();
    for (const text of [message, page]) expect(text).toContain(`(VolumeLost). Volume ${name} is gone`);
  }
  expect(await podsOf('lost')).toEqual([]);
  const other = (await newUser('unlucky'))();
  expect((await other.refusal(undefined, { fail: 'before the pod' })).message).toContain(
    'An ordinary failure',
  );
  await other.start();
  await other.stop();
});

test('a pod that the hub has lost track of gives way, and a deleted request ends its pod', async () => {
  const server = (await newUser('stray'))();
  await server.start('physics');
  await server.stop();
  const stray = { namespace: 'physics', name: 'jupyter-stray' };
  const containers = [{ name: 'notebook', image: BUSYBOX, command: ['sleep', '1d'] }];
  await api.create(Pod, { metadata: stray, spec: { containers, terminationGracePeriodSeconds: 0 } });

  await server.start();
  expect([await api.get(Pod, stray), (await claimOf('stray')).namespace]).toEqual([undefined, NAMESPACE]);
  await api.delete(UserVolumeRequest, (await requestsOf('stray'))[0]);
  await parked('stray');
  expect(await podsOf('stray')).toEqual([]);
});

test('a hub that is killed in mid-spawn leaves no home held, whether or not it returns', async () => {
  const spawns = {
    'taken-over': { hang: 'after the pod', timeout: 600 },
    'with-pod': { hang: 'after the pod', timeout: 45 },
    'without-pod': { hang: 'before the pod', timeout: 45 },
  };
  const running = (await newUser('running'))();
  await running.start();
  await running.write('thesis');
  const servers = {};
  for (const [user, options] of Object.entries(spawns)) {
    servers[user] = (await newUser(user))();
    await servers[user].spawn({ profile: 'physics', ...options });
  }
  await eventually(async () => {
    for (const user of Object.keys(spawns)) expect((await claimOf(user)).name).toBe(`claim-${user}`);
    for (const user of ['taken-over', 'with-pod'])
      expect(await podsOf(user)).toMatchObject([{ status: { phase: 'Running' } }]);
  }, PATIENCE);
  await killHub();
  // Or else the hub's own timeout came first.
  for (const user of Object.keys(spawns)) expect(await requestsOf(user)).toHaveLength(1);

  await Promise.all(['with-pod', 'without-pod'].map(parked));
  expect(await podsOf('with-pod')).toEqual([]);

  await reviveHub();
  await eventually(() => servers['taken-over'].isReady(), PATIENCE);
  expect(await requestsOf('taken-over')).toMatchObject([
    { metadata: { ownerReferences: [{ kind: 'Pod' }] } },
  ]);
  await servers['taken-over'].stop();
  await parked('taken-over');
  expect(await running.files()).toEqual(['thesis']);
  await running.stop();
});

test('a file follows its user into a namespace of their own', async () => {
  await withFile('own');
  await follow('A namespace per user');
  await deploy(...COMMON, 'per-user.yaml');
  const server = (await newUser('own'))();
  await server.start();
  expect((await claimOf('own')).namespace).toBe('jupyterhub-own');
  expect(await server.files()).toEqual(['thesis']);
  await server.stop();
});

test('a released home serves a hub without the recipe', async () => {
  await follow('Going back');
  await deploy('named-servers.yaml', 'other-namespaces.yaml');
  const server = (await newUser('student-1'))();
  await server.start();
  expect(await server.files()).toEqual(['thesis']);
  expect(await errorsLoggedIn(SYSTEM)).toEqual([]);
});
