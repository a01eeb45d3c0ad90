import { afterAll, describe, expect, test } from '@jest/globals';
import {
  ConfigMap,
  isTerminating,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
  type Api,
  type Cache,
} from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, startCluster, startProvisioner, startProxy } from '@stowage/testing';
import { UserVolumeReceipt } from '../src/api.ts';
import { adoptVolume } from '../src/core/adoption.ts';
import { FIRST_VOLUME, homeKeyOf, NO_RECORD } from '../src/core/keys.ts';
import { Reader } from '../src/core/reader.ts';
import { Session, VDICluster } from '../src/kvdi/api.ts';
import { VolumeMaps } from '../src/kvdi/map.ts';
import { kvdi as platform } from '../src/kvdi/platform.ts';
import { sessionsByOwner } from '../src/kvdi/sessions.ts';
import { actorsOn, operator, operatorWith, template } from './fixtures.ts';
import { allCrds, kvdiOn } from './kvdi-fixtures.ts';

const cluster = await startCluster({ crds: allCrds });
afterAll(() => cluster.stop());
await startProvisioner(cluster);
const { kubeconfig, token } = await cluster.accountFor(operator);
let manager = await cluster.run({ ...operator, kubeconfig });

const { api } = cluster;
const { ask, claim, createPool, edit, eventsOn, gone, noted, parked } = actorsOn(api);
const { receiptOf, remove, runPod, served, volume, volumesOf } = actorsOn(api);
const claimsIn = (namespace: string) => api.list(PersistentVolumeClaim, { namespace });

await api.create(StorageClass, {
  metadata: { name: 'late' },
  provisioner: LOCAL_PROVISIONER,
  volumeBindingMode: 'WaitForFirstConsumer',
});
const late = { userdataSpec: { ...template, storageClassName: 'late' } };

async function setUp(spec: VDICluster['spec'] = {}, annotations?: Record<string, string>) {
  const kvdi = await kvdiOn(cluster);
  await kvdi.create(spec, annotations);
  return kvdi;
}

describe('beside a running kvdi', () => {
  test.concurrent(
    'a home is parked between Sessions, follows its user, and is listed in the map',
    async () => {
      const { here, there, start, mounted, mapIs } = await setUp();
      const session = await start(here, 'alpha');
      const first = await mounted(here, 'alpha');
      await noted(session, 'Ready', first.name);
      const { metadata, ...rest } = (await api.get(Session, session))!;
      expect([metadata.labels, metadata.annotations, metadata.finalizers]).toEqual([
        undefined,
        undefined,
        undefined,
      ]);
      expect(rest).not.toHaveProperty('status');
      expect(first.ownerReferences).toBeUndefined();
      expect((await volume(first.volumeName)).spec?.claimRef?.uid).toBe(first.uid);

      await remove(Session, session);
      await parked(first.volumeName);
      await start(here, 'constructor');
      const other = await mounted(here, 'constructor');
      await start(there, 'alpha');
      expect((await mounted(there, 'alpha')).volumeName).toBe(first.volumeName);
      await mapIs({ alpha: first.volumeName, constructor: other.volumeName });
    },
  );

  test.concurrent(
    'Sessions in one namespace share a claim, and one elsewhere is told who has it',
    async () => {
      const { here, there, start, mounted, offered } = await setUp();
      const [first, second] = [await start(here, 'alpha'), await start(here, 'alpha', { name: 'second' })];
      const home = await mounted(here, 'alpha');
      const pod = await runPod(home, 'second', 'node');
      await remove(Session, first);
      const third = await start(there, 'alpha');
      await noted(third, 'HeldElsewhere', 'held by Session second, Pod second');
      expect((await mounted(here, 'alpha')).uid).toBe(home.uid);

      // The pod goes only after its Session, which therefore must not wait for it.
      await remove(Session, second);
      await gone(Session, second);
      await noted(third, 'HeldElsewhere', 'held by Pod second');
      expect([...(await offered(here, 'alpha')), ...(await claimsIn(there))]).toEqual([]);
      await remove(Pod, pod.metadata);
      expect((await mounted(there, 'alpha')).volumeName).toBe(home.volumeName);
    },
  );

  test.concurrent(
    'a claim is offered before it binds, and needs no VDICluster to go with its Session',
    async () => {
      const { here, ref, start, offered } = await setUp(late);
      const session = await start(here, 'alpha');
      await noted(session, 'Binding');
      expect(await offered(here, 'alpha')).toMatchObject([{ status: { phase: 'Pending' } }]);
      expect((await api.get(Session, session))?.metadata.finalizers).toEqual([FIRST_VOLUME]);
      await remove(VDICluster, ref);
      await remove(Session, session);
      await gone(Session, session);
      await eventually(async () => expect(await claimsIn(here)).toEqual([]));
    },
  );

  test.concurrent('a home outlives its VDICluster, map and namespace, and the map is rebuilt', async () => {
    const { here, there, ref, mapRef, create, start, mounted, mapIs } = await setUp();
    await start(here, 'alpha');
    const { volumeName } = await mounted(here, 'alpha');
    await remove(VDICluster, ref);
    await remove(Namespace, { name: here });
    await parked(volumeName);
    await create({ appNamespace: there });
    await mapIs({ alpha: volumeName }, { ...mapRef, namespace: there });
    await start(there, 'alpha');
    expect((await mounted(there, 'alpha')).volumeName).toBe(volumeName);
  });

  test.concurrent('a changed template grows a home, and locks nobody out', async () => {
    const { here, ref, start, mounted } = await setUp();
    const session = await start(here, 'alpha');
    const { volumeName } = await mounted(here, 'alpha');
    await remove(Session, session);
    await parked(volumeName);
    const userdataSpec = { storageClassName: 'local', resources: { requests: { storage: '2Gi' } } };
    await edit(VDICluster, ref, { spec: { userdataSpec } });
    await start(here, 'alpha');
    expect((await mounted(here, 'alpha')).volumeName).toBe(volumeName);
    await eventually(async () =>
      expect((await volume(volumeName)).spec?.capacity).toEqual({ storage: '2Gi' }),
    );
  });

  test.concurrent(
    'a claim that retainPVCs keeps is not on offer, and does not tie its user down',
    async () => {
      const { here, there, start, mounted, offered } = await setUp({
        userdataSpec: { ...template, retainPVCs: true },
      });
      const session = await start(here, 'alpha');
      const home = await mounted(here, 'alpha');
      await remove(Session, session);
      await eventually(async () => expect(await offered(here, 'alpha')).toEqual([]));
      await gone(Session, session);
      await start(here, 'alpha');
      expect((await mounted(here, 'alpha')).uid).toBe(home.uid);
      await remove(Session, session);
      await start(there, 'alpha');
      expect((await mounted(there, 'alpha')).volumeName).toBe(home.volumeName);
    },
  );

  test.concurrent('names that look alike get homes apart, also from a pool of the same name', async () => {
    const { here, name, start, mounted } = await setUp();
    const users = ['bob', 'Bob', 'a_b', 'a-b', 'a.b', 'x'.repeat(63)];
    await Promise.all(users.map((user, i) => start(here, user, { name: `desktop-${i}` })));
    const homes = await Promise.all(users.map(async (user) => (await mounted(here, user)).volumeName));
    await createPool(name);
    homes.push(await served(await ask(here, { pool: name, user: 'bob' })));
    expect(new Set(homes).size).toBe(users.length + 1);
  });

  test.concurrent("a Session whose user is edited gets that user's home, and frees the other", async () => {
    const { here, start, mounted } = await setUp();
    const session = await start(here, 'alpha');
    const { volumeName } = await mounted(here, 'alpha');
    await edit(Session, session, { spec: { user: 'beta' } });
    expect((await mounted(here, 'beta')).volumeName).not.toBe(volumeName);
    await parked(volumeName);
  });

  test.concurrent('an unbound first claim goes once no Session vouches for it', async () => {
    const { here, start } = await setUp(late);
    const session = await start(here, 'alpha');
    await noted(session, 'Binding');
    await edit(Session, session, { spec: { vdiCluster: 'no/such' } });
    await eventually(async () => expect(await claimsIn(here)).toEqual([]));
    await eventually(async () =>
      expect((await api.get(Session, session))?.metadata.finalizers).toBeUndefined(),
    );
  });

  test.concurrent(
    'nothing is made for a name that kvdi cannot use, or outside the allowed namespaces',
    async () => {
      const { here, there, create, start, mounted } = await kvdiOn(cluster);
      await create({}, { 'stowage.dev/namespaces': `other, ${there}` });
      await noted(await start(here, 'a@example.org'), 'InvalidUser', 'spec.user');
      await noted(
        await start(here, 'alpha', { name: 'second' }),
        'NamespaceNotAllowed',
        'stowage.dev/namespaces',
      );
      expect(await claimsIn(here)).toEqual([]);
      await start(there, 'alpha');
      await mounted(there, 'alpha');
    },
  );

  test.concurrent('homes enter only the appNamespace, until the cluster admits more', async () => {
    const { here, there, ref, start, mounted } = await setUp();
    await edit(VDICluster, ref, { metadata: { annotations: null } });
    await noted(await start(there, 'alpha'), 'NamespaceNotAllowed', 'stowage.dev/namespaces');
    await start(here, 'beta');
    await mounted(here, 'beta');
    expect(await claimsIn(there)).toEqual([]);
    await edit(VDICluster, ref, { metadata: { annotations: { 'stowage.dev/namespaces': '*' } } });
    await mounted(there, 'alpha');
  });

  test.concurrent('Sessions without a user share a home only if the cluster says so', async () => {
    const { here, ref, start, mounted } = await setUp();
    await noted(await start(here), 'AnonymousUser');
    await noted(await start(here, '', { name: 'second' }), 'AnonymousUser');
    expect(await claimsIn(here)).toEqual([]);
    await edit(VDICluster, ref, { metadata: { annotations: { 'stowage.dev/persist-anonymous': 'True' } } });
    await mounted(here, 'anonymous');
  });

  test.concurrent('an invalid template is reported on both kinds, and makes nothing', async () => {
    const { here, ref, mapRef, start } = await setUp({ userdataSpec: { ...template, volumeName: 'shared' } });
    await noted(await start(here, 'alpha'), 'InvalidPool', 'spec.userdataSpec.volumeName');
    await noted(ref, 'Invalid', 'spec.userdataSpec.volumeName');
    expect([await claimsIn(here), await api.get(ConfigMap, mapRef)]).toEqual([[], undefined]);
  });

  test.concurrent('a label that a second cluster takes up is withdrawn, and the claim stays', async () => {
    const { here, label, start, mounted, offered } = await setUp();
    const session = await start(here, 'alpha');
    const home = await mounted(here, 'alpha');
    const twin = await setUp({ userdataSelector: { matchLabel: label } });
    await noted(session, 'InvalidPool', `must differ from that of VDICluster ${twin.name}`);
    expect(await offered(here, 'alpha')).toEqual([]);
    await remove(VDICluster, twin.ref);
    expect((await mounted(here, 'alpha')).uid).toBe(home.uid);
  });

  test.concurrent("a cluster in kvdi's own care gets one Event, and one with other claims none", async () => {
    const [managed, foreign] = [
      await setUp({ userdataSelector: undefined }),
      await setUp({ userdataSelector: { matchLabel: 'example.org/user' } }),
    ];
    const free = await managed.oldVolume('free');
    await managed.oldMap({ alpha: free });
    const sessions = [await managed.start(managed.here, 'alpha'), await foreign.start(foreign.here, 'alpha')];
    await noted(managed.ref, 'NotServed', `${managed.label}.*--kvdi-managed`);
    // By the time that this is served, they would have been.
    const later = await setUp();
    await noted(await later.start(later.here, 'alpha'), 'Ready');

    const events = await Promise.all([managed.ref, foreign.ref, ...sessions].map(eventsOn));
    expect(events.map(({ length }) => length)).toEqual([1, 0, 0, 0]);
    expect([...(await claimsIn(managed.here)), ...(await claimsIn(foreign.here))]).toEqual([]);
    expect((await volume(free)).status?.phase).toBe('Available');
  });
});

describe('taking over', () => {
  test.concurrent('idle homes are parked at once, and a wedged one is served', async () => {
    const { here, name, create, oldMap, oldVolume, owner, start, mounted } = await kvdiOn(cluster);
    const idle = await oldVolume('idle');
    const wedged = await oldVolume('wedged', { namespace: here, name: `${name}-beta-userdata`, uid: 'gone' });
    await oldMap({ alpha: idle, beta: `${wedged}\n` });
    await start(here, 'beta');
    await create();
    await parked(idle);
    expect(await volumesOf(owner('alpha'))).toEqual([idle]);
    expect((await mounted(here, 'beta')).volumeName).toBe(wedged);
  });

  test.concurrent('a retained claim stays, under its name and without its owner', async () => {
    const { here, there, create, oldClaim, oldMap, start, mounted } = await kvdiOn(cluster);
    const session = await start(here, 'alpha');
    const { name, uid } = (await api.get(Session, session))!.metadata;
    const ownerReferences = [{ apiVersion: 'desktops.kvdi.io/v1', kind: 'Session', name, uid }];
    const old = await oldClaim(here, 'alpha', { ownerReferences });
    await oldMap({ alpha: old.volumeName });
    await create();
    const home = await mounted(here, 'alpha');
    expect([home.uid, home.ownerReferences]).toEqual([old.uid, undefined]);
    expect((await volume(old.volumeName)).spec?.persistentVolumeReclaimPolicy).toBe('Retain');
    expect(await eventsOn(old)).toEqual([]);
    await remove(Session, session);
    await start(there, 'alpha');
    expect((await mounted(there, 'alpha')).volumeName).toBe(old.volumeName);
  });

  test.concurrent(
    'a volume that two users have in the map goes to neither, until that is mended',
    async () => {
      const { here, ref, mapRef, create, oldMap, oldVolume, start, mounted, mapIs } = await kvdiOn(cluster);
      const [shared, sound] = [await oldVolume('shared'), await oldVolume('sound')];
      const data = { admin: shared, 'test.user': shared, zeta: sound };
      await oldMap(data);
      await create();
      await noted(await start(here, 'admin'), 'BadMapEntry', 'also given to .*test.user');
      await noted(ref, 'BadMapEntry', 'gives test.user');
      await Promise.all([parked(sound), parked(shared)]);
      expect([homeKeyOf(await volume(shared)), await claimsIn(here)]).toEqual([undefined, []]);
      await mapIs(data);

      await edit(ConfigMap, mapRef, { data: { 'test.user': null } });
      expect((await mounted(here, 'admin')).volumeName).toBe(shared);
    },
  );

  test.concurrent("a new user's claim waits while it could bind someone's free volume", async () => {
    const { here, create, oldMap, oldVolume, start, mounted } = await kvdiOn(cluster);
    const [free, sound] = [await oldVolume('free'), await oldVolume('sound')];
    await oldMap({ alpha: free, known: sound });
    const old = await start(here, 'alpha', { name: 'old', finalizers: ['kvdi.io/userdata-reclaim'] });
    await create();
    await parked(sound);
    await noted(await start(here, 'new'), 'HomeExposed', free);
    expect(await claimsIn(here)).toEqual([]);
    await start(here, 'known', { name: 'second' });
    expect((await mounted(here, 'known')).volumeName).toBe(sound);

    await edit(Session, old, { metadata: { finalizers: null } });
    expect([free, sound]).not.toContain((await mounted(here, 'new')).volumeName);
  });

  test.concurrent(
    "a volume that another cluster's map names, or a stranger has, goes to nobody",
    async () => {
      const [kvdi, other] = [await kvdiOn(cluster), await setUp({ userdataSelector: undefined })];
      const { here, there, ref } = kvdi;
      const taken = await kvdi.oldClaim(there, 'stranger');
      const shared = await kvdi.oldVolume('shared');
      await other.oldMap({ beta: shared });
      await kvdi.oldMap({ alpha: taken.volumeName, beta: shared });
      const before = [await volume(taken.volumeName), await claim(taken)];
      await kvdi.create();
      await noted(await kvdi.start(here, 'alpha'), 'BadMapEntry', `foreign claim, ${there}/${taken.name}`);
      await noted(ref, 'BadMapEntry', `also given to vdicluster:${other.name}/beta`);
      expect([await volume(taken.volumeName), await claim(taken)]).toEqual(before);
      await parked(shared);
      expect(await claimsIn(here)).toEqual([]);
    },
  );

  test.concurrent('an entry that is changed later moves no home, and is not overwritten', async () => {
    const { here, there, ref, mapRef, oldVolume, start, mounted, mapIs } = await setUp();
    await start(here, 'alpha');
    const { volumeName } = await mounted(here, 'alpha');
    await mapIs({ alpha: volumeName });
    const data = { alpha: await oldVolume('other'), beta: volumeName };
    await edit(ConfigMap, mapRef, { data });
    await noted(ref, 'BadMapEntry', `their home is ${volumeName}`);
    await noted(await start(there, 'beta'), 'BadMapEntry', 'recorded as the home of');
    expect((await mounted(here, 'alpha')).volumeName).toBe(volumeName);
    await mapIs(data);
  });

  test.concurrent(
    'a missing volume blocks its user, or by policy is replaced with its name kept',
    async () => {
      const { here, ref, create, oldMap, owner, start, mounted, mapIs } = await kvdiOn(cluster);
      await oldMap({ alpha: 'vanished' });
      await create();
      const session = await start(here, 'alpha');
      await noted(session, 'VolumeLost', 'vanished');
      await noted(ref, 'VolumeLost', 'vanished');
      expect(await claimsIn(here)).toEqual([]);
      await mapIs({ alpha: 'vanished' });

      await edit(VDICluster, ref, {
        metadata: { annotations: { 'stowage.dev/on-volume-lost': 'StartEmpty' } },
      });
      await mapIs({ alpha: (await mounted(here, 'alpha')).volumeName });
      await noted(session, 'StartedEmpty', 'vanished');
      expect((await receiptOf(owner('alpha'))).spec.formerVolumeNames).toEqual(['vanished']);
    },
  );

  test.concurrent('a claim that the map does not know is neither trusted nor passed over', async () => {
    const { here, create, oldClaim, owner, start } = await kvdiOn(cluster);
    const old = await oldClaim(here, 'alpha');
    await create();
    await noted(await start(here, 'alpha'), 'UnmappedClaim', old.name);
    expect([(await claimsIn(here)).length, await volumesOf(owner('alpha'))]).toEqual([1, []]);
  });

  test.concurrent("a user is left alone while a Session has kvdi's finalizer", async () => {
    const { here, there, create, oldMap, oldVolume, start, mounted } = await kvdiOn(cluster);
    const [home, other] = [await oldVolume('alpha'), await oldVolume('beta')];
    await oldMap({ alpha: home, beta: other });
    const old = await start(here, 'alpha', { finalizers: ['kvdi.io/userdata-reclaim'] });
    await remove(Session, old);
    await create();
    await noted(await start(there, 'alpha'), 'OldSession', `${here}/desktop`);
    await parked(other);
    expect([(await volume(home)).status?.phase, await claimsIn(there)]).toEqual(['Available', []]);
    await edit(Session, old, { metadata: { finalizers: null } });
    expect((await mounted(there, 'alpha')).volumeName).toBe(home);
  });

  test.concurrent('can be rolled back, and done again', async () => {
    const { here, ref, label, owner, start, mounted, mapIs } = await setUp();
    const session = await start(here, 'alpha');
    const { volumeName: name } = await mounted(here, 'alpha');
    await remove(Session, session);
    await parked(name);
    await mapIs({ alpha: name });
    await edit(VDICluster, ref, { spec: { userdataSelector: null } });
    await noted(ref, 'NotServed');

    // A rebuilt receipt shows that a pass has seen the free volume, and parking would have come first.
    await edit(PersistentVolume, { name }, { spec: { claimRef: null } });
    await remove(UserVolumeReceipt, (await receiptOf(owner('alpha'))).metadata);
    const receipt = await eventually(async () => (await receiptOf(owner('alpha'))).metadata);
    expect((await volume(name)).spec?.claimRef).toBeUndefined();
    await edit(PersistentVolume, { name }, { metadata: { annotations: NO_RECORD } });
    await remove(UserVolumeReceipt, receipt);

    await edit(VDICluster, ref, { spec: { userdataSelector: { matchLabel: label } } });
    await parked(name);
  });
});

// These replace the running controller, so they come last and in turn.
describe('after a restart', () => {
  // A new controller begins with every user of the tests above.
  const BACKLOG = { withinMs: 180_000 };

  test('nothing is written at rest, whatever state the users are in', async () => {
    await manager.stop();
    // The first start may have the other tests' last changes to catch up with.
    await eventually(async () => {
      const proxy = await startProxy(cluster, token);
      manager = await cluster.run({ ...operator, kubeconfig: proxy.kubeconfig });
      await eventually(
        () => manager.idle && proxy.requests.some(({ resource }) => resource === 'events'),
        BACKLOG,
      );
      await manager.stop();
      proxy.close();
      expect(proxy.writes).toEqual([]);
    }, BACKLOG);
  });

  test('an entry whose import keeps failing holds up no other', async () => {
    const { ref, create, oldMap, oldVolume } = await kvdiOn(cluster);
    const [alpha, beta] = [await oldVolume('alpha'), await oldVolume('beta')];
    await oldMap({ alpha, beta });
    await create();
    const proxy = await startProxy(cluster, token);
    proxy.inject({ verb: 'patch', resource: 'persistentvolumes', name: alpha }, { status: 403 }, Infinity);
    manager = await cluster.run({ ...operator, kubeconfig: proxy.kubeconfig });
    await eventually(() => parked(beta), BACKLOG);
    await noted(ref, 'Error');
    await manager.stop();
    proxy.close();
  });

  test('a Session asks for the retained claim, whichever read the import overtakes', async () => {
    await manager.stop();
    const { here, create, oldClaim, oldMap, owner, start } = await kvdiOn(cluster);
    const old = await oldClaim(here, 'alpha');
    await oldMap({ alpha: old.volumeName });
    await create();
    const session = await start(here, 'alpha');
    const cache = {
      isServed: () => true,
      list: () => [],
      find: (index) => (index === sessionsByOwner ? [{ metadata: session }] : []),
    } as unknown as Cache;

    for (let overtaken = 1, reads = 1; overtaken <= reads; overtaken++) {
      await edit(PersistentVolume, { name: old.volumeName }, { metadata: { annotations: NO_RECORD } });
      const adoption = { volume: await volume(old.volumeName), claim: await claim(old) };
      let imported: Promise<unknown> | undefined;
      reads = 0;
      const get = async (kind, ref) => {
        if (++reads === overtaken) await (imported = adoptVolume(api, owner('alpha'), adoption));
        return api.get(kind, ref);
      };
      const { refusal, requesters } = await platform({ managed: false, maps: new VolumeMaps() }).demandOf(
        owner('alpha'),
        new Reader(cache, { get } as Api),
      );
      expect(imported).toBeDefined();
      expect(['Importing', old.name]).toContain(refusal?.reason ?? requesters[0]?.claim.name);
    }
  });

  test('a disputed entry is counted until it is settled, with access to the named maps alone', async () => {
    for (const { metadata } of await api.list(VDICluster)) await remove(VDICluster, metadata);
    const [kvdi, other] = [await kvdiOn(cluster), await setUp()];
    const { here, name, mapRef, create, oldMap, oldVolume } = kvdi;
    const shared = await oldVolume('shared');
    await oldMap({ alpha: shared, beta: shared });
    await create();
    const fresh = await setUp();
    const kvdiClusters = [kvdi, fresh].map(({ here, name }) => ({ namespace: here, name }));
    manager = await cluster.run({
      ...operatorWith({ kvdiClusters }),
      name: 'narrow',
      metricsAddress: '127.0.0.1:0',
    });
    const counts = (count: number) =>
      eventually(async () =>
        expect(await (await fetch(`http://127.0.0.1:${manager.ports.metrics}/metrics`)).text()).toContain(
          `stowage_userdata_disputed_map_entries{vdicluster="${name}"} ${count}`,
        ),
      );
    await counts(2);
    await edit(ConfigMap, mapRef, { data: { beta: null } });
    await eventually(async () =>
      expect(await cluster.kubectl('get', 'events')).toContain(
        `may also be in the volume map of VDICluster ${other.name}`,
      ),
    );
    await counts(1);
    await fresh.start(fresh.here, 'alpha');
    await fresh.mapIs({ alpha: (await fresh.mounted(fresh.here, 'alpha')).volumeName });
    await eventually(async () =>
      expect(await cluster.kubectl('get', 'events')).toContain(
        `Add ${other.here}/${other.name} to the chart's`,
      ),
    );
    expect(await claimsIn(here)).toEqual([]);
    expect(homeKeyOf(await volume(shared))).toBeUndefined();
    await remove(VDICluster, other.ref);
    await counts(0);
    await manager.stop();
  });

  test("--kvdi-managed uses kvdi's claim names where they are valid and free", async () => {
    const { here, there, name, userdataSpec, create, start, mountedByName } = await kvdiOn(cluster);
    await create({ userdataSelector: undefined });
    await api.create(VDICluster, {
      metadata: { name: `${name}-b` },
      spec: { appNamespace: here, userdataSpec },
    });
    manager = await cluster.run({ ...operatorWith({ kvdiManaged: true }), kubeconfig });

    const session = await start(here, 'b-c');
    const home = await mountedByName({ namespace: here, name: `${name}-b-c-userdata` });
    const spec = { vdiCluster: `${name}-b`, template: 'xfce', user: 'c' };
    const { metadata } = await api.create(Session, { metadata: { namespace: here, name: 'namesake' }, spec });
    await noted(metadata, 'Ready', `claim ${name}-b-c-[0-9a-f]{16}, on volume (?!${home.volumeName})`);
    await noted(await start(there, 'Bob'), 'Ready', `claim ${name}-bob-[0-9a-f]{16},`);

    // A name that comes free must not change the claim under a running desktop.
    await remove(Session, session);
    await parked(home.volumeName);
    const again = await api.create(Session, { metadata: { namespace: here, name: 'again' }, spec });
    await noted(again.metadata, 'Ready', `claim ${name}-b-c-[0-9a-f]{16},`);
    expect((await claimsIn(here)).map(isTerminating)).toEqual([false]);
  });
});
