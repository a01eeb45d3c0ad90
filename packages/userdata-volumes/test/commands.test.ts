import { afterAll, describe, expect, test } from '@jest/globals';
import {
  ConfigMap,
  Deployment,
  isTerminating,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
} from '@stowage/reconcile';
import { eventually, startCluster, startProvisioner } from '@stowage/testing';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { UserVolumeRequest } from '../src/api.ts';
import { homeAnnotations } from '../src/core/keys.ts';
import { Session } from '../src/kvdi/api.ts';
import { binOn } from './bin.ts';
import { actorsOn, operator, template } from './fixtures.ts';
import { allCrds, kvdiOn } from './kvdi-fixtures.ts';

const cluster = await startCluster({ crds: allCrds });
afterAll(() => cluster.stop());
await startProvisioner(cluster);
await cluster.run(operator);

const { bin, run, succeeds, fails } = await binOn(cluster);
const { api } = cluster;
const { ask, claim, createPool, edit, gone, noted, parked, parkedHome } = actorsOn(api);
const { receiptOf, remove, runPod, served, told, visit, volume, volumesOf } = actorsOn(api);

async function setUp(spec = {}) {
  const kvdi = await kvdiOn(cluster);
  const pool = (await createPool(kvdi.name, spec)).metadata.name;
  return { ...kvdi, pool, alpha: { pool, user: 'alpha' }, beta: { pool, user: 'beta' } };
}

const podTemplate = (claimName?: string) => ({
  selector: { matchLabels: { app: 'a' } },
  template: {
    metadata: { labels: { app: 'a' } },
    spec: {
      containers: [{ name: 'a', image: 'a' }],
      volumes: claimName ? [{ name: 'data', persistentVolumeClaim: { claimName } }] : [],
    },
  },
});
const deploymentAtZero = ({ namespace, name }) =>
  api.create(Deployment, {
    metadata: { namespace, name: 'web' },
    spec: { replicas: 0, ...podTemplate(name) },
  });

describe('list', () => {
  test.concurrent('shows the disputed entries of a volume map', async () => {
    const { create, oldMap, oldVolume, owner } = await setUp();
    const volumeName = await oldVolume('shared');
    await oldMap({ alpha: volumeName, beta: volumeName });
    await create();
    await eventually(async () => {
      const rows = JSON.parse(await succeeds('list', '-o', 'json'));
      expect(rows.filter((row) => row.volumeName === volumeName)).toMatchObject([
        { ...owner('alpha'), state: 'BadMapEntry', size: '1Gi' },
        { ...owner('beta'), state: 'BadMapEntry' },
      ]);
    });
  });

  test.concurrent('shows homes in use, idle, parked and lost, and prints odd names harmlessly', async () => {
    const { here, there, pool, alpha, beta } = await setUp({ retainClaims: true });
    const odd = { pool, user: '山田\u001b[2J\u009b' };
    const requests = [await ask(here, alpha), await ask(there, beta), await ask(here, odd, 'odd')];
    const [used, idle, away] = await Promise.all(requests.map(served));
    await runPod(requests[0]!, 'notebook', 'node');
    for (const [i, name] of [idle, away].entries()) await visit(requests[i + 1]!, name!);
    for (const request of requests.slice(1)) await remove(UserVolumeRequest, request);
    await remove(PersistentVolumeClaim, requests[2]!);
    await parked(away!);
    await createPool(`${pool}-b`);
    const lost = await parkedHome(await cluster.namespace(), { pool: `${pool}-b`, user: 'lost' });
    await remove(PersistentVolume, { name: lost });
    // The list comes from the server's cache.
    await eventually(async () =>
      expect((await run(['list', `--pool=${pool}-b`])).stdout).toContain('VolumeLost'),
    );

    const json = await succeeds('list', '-o', 'json');
    const time = expect.stringMatching(/^\d{4}-.*Z$/);
    const rest = {
      pool,
      size: '1Gi',
      wantedSize: null,
      heldBy: [],
      lastUsed: time,
      idleSince: time,
      purgeAfter: null,
    };
    expect(JSON.parse(json).filter((row) => [pool, `${pool}-b`].includes(row.pool))).toEqual([
      {
        ...rest,
        idleSince: null,
        pool: `${pool}-b`,
        user: 'lost',
        volumeName: lost,
        size: null,
        state: 'VolumeLost',
        claim: null,
        heldBy: [],
        lastUsed: null,
      },
      {
        ...rest,
        user: 'alpha',
        volumeName: used,
        state: 'InUse',
        claim: `${here}/home`,
        heldBy: ['UserVolumeRequest home', 'Pod notebook'],
        idleSince: null,
        lastUsed: null,
      },
      { ...rest, user: 'beta', volumeName: idle, state: 'Idle', claim: `${there}/home` },
      { ...rest, user: odd.user, volumeName: away, state: 'Parked', claim: null },
    ]);
    const { stdout: text } = await run(['list']);
    expect(text).toMatch(/^POOL +USER +VOLUME +SIZE +STATE +CLAIM +LAST USED\n/);
    expect(text).toMatch(new RegExp(`^${pool} +alpha +${used} +1Gi +InUse +${here}/home +now$`, 'm'));
    expect((json + text).replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  });

  test.concurrent('refuses to show a part for the whole', async () => {
    const { kubeconfig } = await cluster.accountFor({ name: 'nobody', controllers: [] });
    expect(await run(['list'], kubeconfig)).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('permission to list'),
    });
  });
});

describe('adopt', () => {
  test.concurrent("makes a claim's volume the home, and leaves the claim until its user asks", async () => {
    const { here, there, pool, alpha, oldClaim } = await setUp();
    const old = await oldClaim(here, 'hub', { name: 'claim-alpha' });
    const args = ['adopt', pool, 'alpha', '--claim', `${here}/claim-alpha`, '--yes'];
    expect(await succeeds(...args)).toContain(old.volumeName);
    await eventually(async () =>
      expect((await claim(old)).metadata.annotations).toMatchObject(homeAnnotations(alpha)),
    );
    await succeeds(...args);
    expect(isTerminating(await claim(old))).toBe(false);

    const pod = await runPod(old, 'notebook', 'node');
    const request = await ask(there, alpha);
    await told(request, 'HeldElsewhere', 'Pod notebook');
    await remove(Pod, pod.metadata);
    expect(await served(request)).toBe(old.volumeName);
  });

  test.concurrent("takes nobody's home, gives nobody a second, and names what is missing", async () => {
    const { here, there, pool, alpha, beta, oldClaim } = await setUp();
    const home = await served(await ask(here, alpha));
    const old = await oldClaim(there, 'hub', { name: 'old' });
    const spec = { ...template, storageClassName: '', volumeName: home };
    await api.create(PersistentVolumeClaim, { metadata: { namespace: there, name: 'pending' }, spec });
    const before = await volume(old.volumeName);
    await fails(['adopt', pool, 'beta', '--claim', `${here}/home`], 'is the home of user "alpha"');
    await fails(['adopt', pool, 'alpha', '--claim', `${there}/old`], `is volume ${home}`);
    await fails(['adopt', 'none', 'beta', '--claim', `${there}/old`], 'UserVolumePool none does not exist');
    await fails(['adopt', pool, 'beta', '--claim', `${there}/pending`], 'is not bound');
    await fails(['adopt', pool, 'beta', '--volume', old.volumeName], `pass --claim ${there}/old`);
    expect([await volume(old.volumeName), await volumesOf(alpha), await volumesOf(beta)]).toEqual([
      before,
      [home],
      [],
    ]);
  });

  test.concurrent("shows a claim's users, and changes nothing unasked or in a dry run", async () => {
    const { here, pool, alpha, oldClaim } = await setUp();
    const old = await oldClaim(here, 'hub', { name: 'old' });
    await runPod(old, 'notebook', 'node');
    const args = ['adopt', pool, 'alpha', '--claim', `${here}/old`];
    expect(await run(args)).toEqual({
      code: 2,
      stdout: expect.stringContaining(`used by Pod ${here}/notebook`),
      stderr: expect.stringContaining('--yes'),
    });
    expect(await succeeds(...args, '--dry-run')).toContain(`${old.volumeName} would be the home`);
    expect([await volumesOf(alpha), await receiptOf(alpha)]).toEqual([[], undefined]);
  });

  test.concurrent('refuses a claim that a workload or an owner needs', async () => {
    const { here, pool, alpha, oldClaim, oldMap } = await setUp();
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: template }];
    await api.create(StatefulSet, {
      metadata: { namespace: here, name: 'db' },
      spec: { replicas: 0, ...podTemplate(), volumeClaimTemplates },
    });
    const { name, uid } = (await oldMap({})).metadata;
    const claims = {
      'StatefulSet db': { name: 'data-db-2' },
      [`ConfigMap ${name}`]: {
        name: 'owned',
        ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid }],
      },
      'Nuxeo.appzygy.net/a/b': {
        name: 'marked',
        annotations: { 'stowage.dev/owner': 'Nuxeo.appzygy.net/a/b' },
      },
    };
    for (const [dependent, metadata] of Object.entries(claims)) {
      await oldClaim(here, 'hub', metadata);
      await fails(['adopt', pool, 'alpha', '--claim', `${here}/${metadata.name}`], `needed by ${dependent}`);
    }
    expect(await volumesOf(alpha)).toEqual([]);
  });

  test.concurrent('keeps an adopted claim for a workload that names it later', async () => {
    const { here, there, pool, alpha, oldClaim } = await setUp();
    const old = await oldClaim(here, 'hub', { name: 'old' });
    await succeeds('adopt', pool, 'alpha', '--claim', `${here}/old`, '--yes');
    const { metadata } = await deploymentAtZero(old);
    const request = await ask(there, alpha);
    await told(request, 'HeldElsewhere', `Deployment ${here}/web`);
    expect(isTerminating(await claim(old))).toBe(false);
    await remove(Deployment, metadata);
    expect(await served(request)).toBe(old.volumeName);
  });

  test.concurrent('parks a free volume in the write that records it', async () => {
    const { pool, oldVolume } = await setUp();
    const name = await oldVolume('free');
    const { resourceVersion } = (await volume(name)).metadata;
    await succeeds('adopt', pool, 'alpha', '--volume', name, '--yes');
    const watching = {
      resourceVersion,
      fields: { 'metadata.name': name },
      signal: AbortSignal.timeout(30_000),
    };
    const { value } = await api.watch(PersistentVolume, watching)[Symbol.asyncIterator]().next();
    expect(value.object.spec.claimRef?.name).toMatch(/^parked:/);
  });

  test.concurrent('settles a doubtful entry of a volume map', async () => {
    const { here, create, oldMap, oldVolume, owner, start, mounted } = await setUp();
    const home = await oldVolume('home', { namespace: here, name: 'backup', uid: 'gone' });
    await oldMap({ alpha: home });
    await create();
    await noted(await start(here, 'alpha'), 'BadMapEntry', 'foreign claim');
    await succeeds('adopt', owner('alpha').pool, 'alpha', '--volume', home, '--yes');
    expect((await mounted(here, 'alpha')).volumeName).toBe(home);
  });
});

describe('purge', () => {
  async function answer(pool: string, question: string, text: string, meanwhile?: () => Promise<unknown>) {
    // Standard input stands in for a terminal.
    const preload = '--import=data:text/javascript,process.stdin.isTTY=true';
    const args = ['purge', pool, 'alpha', '--kubeconfig', cluster.kubeconfig];
    const child = spawn(process.execPath, [preload, bin, ...args]);
    let output = '';
    child.stderr.on('data', (data) => (output += data));
    await eventually(() => expect(output).toContain(question));
    await meanwhile?.();
    child.stdin.write(text);
    return [(await once(child, 'close'))[0], output];
  }

  test.concurrent(
    'refuses while the home is held, and then deletes its idle claim, volume and files',
    async () => {
      const { here, there, pool, alpha, beta } = await setUp({ retainClaims: true });
      const request = await ask(here, alpha);
      const [name, other] = [await served(request), await served(await ask(there, beta))];
      const files = (await volume(name)).spec!.hostPath!.path;
      const args = ['purge', pool, 'alpha', '--yes'];
      await fails(args, `held by UserVolumeRequest ${here}/home`);
      const pod = await runPod(request, 'notebook', 'node');
      await remove(UserVolumeRequest, request);
      await fails(args, `held by Pod ${here}/notebook`);
      await remove(Pod, pod.metadata);
      await fails(['purge', pool, 'alpha'], '--yes', 2);
      expect([isTerminating(await claim(request)), existsSync(files)]).toEqual([false, true]);

      expect(await succeeds(...args)).toContain(`Deleted volume ${name}`);
      expect([await volume(name), await receiptOf(alpha), await volumesOf(beta)]).toEqual([
        undefined,
        undefined,
        [other],
      ]);
      await eventually(() => !existsSync(files));
      await fails(args, 'No volume is on record');
      expect(await served(await ask(here, alpha))).not.toBe(name);
    },
  );

  test.concurrent('refuses a claim that an unscheduled pod or a Deployment at zero names', async () => {
    const { here, pool, alpha } = await setUp({ retainClaims: true });
    const request = await ask(here, alpha);
    const name = await served(request);
    await remove(UserVolumeRequest, request);
    await runPod(request, 'waiting');
    await deploymentAtZero(request);
    await fails(['purge', pool, 'alpha', '--yes'], `held by Deployment ${here}/web, Pod ${here}/waiting`);
    expect([await volumesOf(alpha), isTerminating(await claim(request))]).toEqual([[name], false]);
  });

  async function byHand(name: string, source: object) {
    const spec = { storageClassName: name, accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' } };
    await api.create(PersistentVolume, { metadata: { name }, spec: { ...spec, ...source } });
    return name;
  }

  test.concurrent('erases no CSI volume that was made by hand', async () => {
    const { here, pool, alpha } = await setUp();
    const name = await byHand(here, { csi: { driver: 'example.org', volumeHandle: here } });
    const annotations = { 'pv.kubernetes.io/provisioned-by': 'example.org' };
    await edit(PersistentVolume, { name }, { metadata: { annotations } });
    await succeeds('adopt', pool, 'alpha', '--volume', name, '--yes');
    const { stderr } = await run(['purge', pool, 'alpha', '--yes', '--timeout=1']);
    expect((await volume(name)).spec?.persistentVolumeReclaimPolicy).toBe('Retain');
    expect(stderr).toContain('was made by hand');

    await remove(PersistentVolume, { name });
    await gone(PersistentVolume, { name });
    expect(await succeeds('purge', pool, 'alpha', '--yes')).toContain('Forgot');
    expect(await receiptOf(alpha)).toBeUndefined();
  });

  test.concurrent('has a CSI volume erased that its provisioner has signed', async () => {
    const { here, pool } = await setUp();
    const volumeAttributes = { 'storage.kubernetes.io/csiProvisionerIdentity': '1-example.org' };
    const name = await byHand(here, { csi: { driver: 'example.org', volumeHandle: here, volumeAttributes } });
    const annotations = { 'pv.kubernetes.io/provisioned-by': 'example.org' };
    await edit(PersistentVolume, { name }, { metadata: { annotations } });
    await succeeds('adopt', pool, 'alpha', '--volume', name, '--yes');
    await fails(['purge', pool, 'alpha', '--yes', '--timeout=1'], 'The storage has not deleted');
  });

  test.concurrent("erases no volume that holds another's files, which adopt refuses too", async () => {
    const { here, pool, beta } = await setUp();
    const home = await parkedHome(here, beta);
    const inner = await byHand(here, {
      hostPath: { path: `${(await volume(home)).spec!.hostPath!.path}/inner` },
    });
    await fails(['adopt', pool, 'alpha', '--volume', inner], `shares its storage with volume ${home}`);
    await fails(['purge', pool, 'beta', '--yes'], `shares its storage with volume ${inner}`);
    await parked(home);
  });

  test.concurrent('asks on a terminal, and looks again once it has the answer', async () => {
    const { here, pool, alpha } = await setUp();
    const name = await parkedHome(here, alpha);
    const question = `Delete volume ${name} of user "alpha"`;
    expect(await answer(pool, question, 'n\n')).toEqual([1, expect.stringContaining('Not confirmed')]);
    const returns = async () => served(await ask(here, alpha));
    expect(await answer(pool, question, 'y\n', returns)).toEqual([1, expect.stringContaining('is held by')]);
    expect(await volumesOf(alpha)).toEqual([name]);
  });

  test.concurrent('leaves a lost volume that is restored while it asks whether to forget it', async () => {
    const { here, pool, alpha } = await setUp();
    const name = await parkedHome(here, alpha);
    const { metadata, spec } = await volume(name);
    await remove(PersistentVolume, { name });
    await gone(PersistentVolume, { name });
    const restore = () =>
      api.create(PersistentVolume, { metadata: { name, annotations: metadata.annotations }, spec });
    const result = await answer(pool, 'Forget the lost', 'y\n', restore);
    expect([await volumesOf(alpha), result]).toEqual([[name], [1, expect.stringContaining('just changed')]]);
  });

  test.concurrent('takes no first word of an unquoted name for the user', async () => {
    const { here, pool, alpha } = await setUp();
    const name = await parkedHome(here, alpha);
    await fails(['purge', pool, 'alpha', 'beta', '--yes'], 'Unexpected argument "beta"', 2);
    expect(await volumesOf(alpha)).toEqual([name]);
  });

  test.concurrent('says so when the storage does not follow, and goes on when it is run again', async () => {
    const { here, pool, alpha } = await setUp();
    const name = await parkedHome(here, alpha);
    const annotations = { 'pv.kubernetes.io/provisioned-by': 'example.org/absent' };
    await edit(PersistentVolume, { name }, { metadata: { annotations } });
    const args = ['purge', pool, 'alpha', '-y', '--timeout=1'];
    await fails(args, 'Run this again');
    expect((await receiptOf(alpha)).spec.volumeName).toBe(name);
    await remove(PersistentVolume, { name });
    await gone(PersistentVolume, { name });
    const request = await ask(here, alpha);
    await told(request, 'VolumeLost');
    expect(await succeeds('purge', pool, 'alpha', '-y')).toContain('Forgot');
    expect(await served(request)).not.toBe(name);
  });

  test.concurrent("leaves a volume that a foreign claim has, or that is now another user's", async () => {
    const { here, pool, alpha, beta } = await setUp();
    const request = await ask(here, alpha);
    const name = await served(request);
    await edit(PersistentVolumeClaim, request, { metadata: { annotations: { 'stowage.dev/user': null } } });
    await remove(UserVolumeRequest, request);
    await fails(['purge', pool, 'alpha', '--yes'], `held by claim ${here}/home`);
    await edit(PersistentVolume, { name }, { metadata: { annotations: homeAnnotations(beta) } });
    await fails(['purge', pool, 'alpha', '--yes'], 'no longer recorded');
    expect([await volumesOf(beta), isTerminating(await claim(request))]).toEqual([[name], false]);
  });

  test.concurrent("removes a kvdi user's entry too, unless a Session holds the home", async () => {
    const { here, mapRef, create, oldMap, owner, start, mounted, mapIs } = await setUp();
    await oldMap({ lost: 'vanished' });
    await create();
    const session = await start(here, 'alpha');
    await mapIs({ lost: 'vanished', alpha: (await mounted(here, 'alpha')).volumeName });
    const { pool } = owner('alpha');
    await fails(['purge', pool, 'alpha', '--yes'], `held by Session ${here}/desktop`);
    await remove(Session, session);
    await succeeds('purge', pool, 'alpha', '--yes');
    await succeeds('purge', pool, 'lost', '--yes');
    expect((await api.get(ConfigMap, mapRef))?.data).toBeUndefined();
  });
});

test.concurrent.each([
  ['POOL must be', ['purge', 'homes/a', 'b', '--yes']],
  ['USER must have', ['adopt', 'homes', '', '--claim=a/b']],
  ['either --claim or --volume', ['adopt', 'homes', 'alpha']],
  ['NAMESPACE/NAME', ['adopt', 'homes', 'alpha', '--claim=home']],
  ['Missing USER, --users-from or --idle-for', ['purge', 'homes', '--yes']],
  ['from 1 to 36500 days', ['purge', 'homes', '--idle-for=6m', '--yes']],
  ['contradicts', ['rbac', '--kvdi=false', '--kvdi-managed']],
])('wrong usage is refused with: %s', (words, args) => fails(args, words, 2));
