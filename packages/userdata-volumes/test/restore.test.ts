import { afterAll, afterEach, expect, test } from '@jest/globals';
import {
  builtin,
  isTerminating,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  type Kind,
  type Manager,
  type Ref,
} from '@stowage/reconcile';
import {
  eventually,
  LOCAL_PROVISIONER,
  restore,
  startCluster,
  startProvisioner,
  startProxy,
} from '@stowage/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { crds, UserVolumePool, UserVolumeReceipt, UserVolumeRequest } from '../src/api.ts';
import { homeAnnotations, keyFor, receiptName, type Owner } from '../src/core/keys.ts';
import { actorsOn, operator, operatorWith, template } from './fixtures.ts';

const cluster = await startCluster({ crds });
afterAll(() => cluster.stop());
await startProvisioner(cluster);
const { kubeconfig, token } = await cluster.accountFor(operator);

const { api } = cluster;
const { ask, claim, createPool, edit, gone, parked, remove, served, told, volume } = actorsOn(api);

let manager: Manager | undefined;
const start = async (config = kubeconfig) =>
  (manager = await cluster.run({ ...operator, kubeconfig: config }));
const stop = () => manager?.stop();
afterEach(stop);
const atRest = () => eventually(() => manager!.idle);
const bound = (ref: Ref) => eventually(async () => (await claim(ref)).status?.phase === 'Bound');

/** A namespace, a pool and a class, all of one name, and a restore of just what belongs to them. */
async function setUp(spec: Partial<UserVolumePool['spec']> = {}, parameters = {}) {
  const here = await cluster.namespace();
  await api.create(StorageClass, { metadata: { name: here }, provisioner: LOCAL_PROVISIONER, parameters });
  const claimTemplate = { ...template, storageClassName: here };
  await createPool(here, { claimTemplate, ...spec });
  const annotations = { 'pv.kubernetes.io/provisioned-by': LOCAL_PROVISIONER };

  /** A home and its receipt, as the first release stored them. */
  async function stored(owner: Owner, claimRef: Ref & { uid: string }, notes = {}, more = {}) {
    const name = `${here}-${owner.user}`;
    await api.create(PersistentVolume, {
      metadata: { name, annotations: { ...annotations, ...homeAnnotations(owner), ...notes } },
      spec: {
        ...{ storageClassName: here, accessModes: template.accessModes, capacity: { storage: '1Gi' } },
        persistentVolumeReclaimPolicy: 'Retain',
        claimRef: { namespace: claimRef.namespace, name: claimRef.name, uid: claimRef.uid },
        hostPath: { path: `${cluster.folder}/${name}` },
        ...more,
      },
    });
    const metadata = { name: receiptName(keyFor(owner)) };
    await api.create(UserVolumeReceipt, { metadata, spec: { ...owner, volumeName: name } });
    return name;
  }

  return {
    here,
    stored,
    user: (user: string) => ({ pool: here, user }),
    storedParked: (owner: Owner, name: string, more = {}) =>
      stored(
        owner,
        { namespace: here, name, uid: 'gone' },
        { 'stowage.dev/last-used': '2026-01-01T00:00:00Z' },
        more,
      ),
    async storedWithClaim(owner: Owner, name: string, notes: (uid: string) => object) {
      const { metadata } = await api.create(PersistentVolumeClaim, {
        metadata: { namespace: here, name, annotations: homeAnnotations(owner) },
        spec: { ...claimTemplate, volumeName: `${here}-${owner.user}` },
      });
      const volumeName = await stored(owner, metadata, notes(metadata.uid));
      await bound(metadata);
      return { namespace: here, name, volumeName };
    },
    restored: (...order: (Kind | (() => unknown))[]) =>
      restore(cluster, { order, only: (object) => JSON.stringify(object).includes(`"${here}"`) }),
  };
}

const SEATS = Array.from({ length: 10 }, (_, i) => `seat${i}`);

test('homes that the first release parked reach no newcomer who asks before the controller is back', async () => {
  const { here, user, storedParked, restored } = await setUp();
  const homes = await Promise.all(SEATS.map((seat) => storedParked(user(`former-${seat}`), seat)));
  await restored(PersistentVolume, UserVolumeReceipt, UserVolumePool);
  const newcomers = await Promise.all(SEATS.map((seat) => ask(here, user(`new-${seat}`), seat)));
  // So that the newcomers' turn comes before all are parked.
  const proxy = await startProxy(cluster, token);
  proxy.inject({ verb: 'patch', resource: 'persistentvolumes', name: homes[0] }, { status: 403 }, Infinity);
  await start(proxy.kubeconfig);
  await told(newcomers[0]!, 'HomeExposed', homes[0]);
  expect(await claim(newcomers[0]!)).toBeUndefined();
  await stop();
  proxy.close();

  await start();
  for (const request of newcomers) expect(homes).not.toContain(await served(request));
  const former = await Promise.all(SEATS.map((seat) => ask(here, user(`former-${seat}`), `back-${seat}`)));
  for (const [i, request] of former.entries()) expect(await served(request)).toBe(homes[i]);
});

test('a home is safe in a backup once this release has seen it, with no controller to help', async () => {
  const { here, user, storedParked, restored } = await setUp();
  const home = await storedParked(user('alpha'), 'seat');
  await start();
  await told(await ask(here, { ...user('alpha'), size: '10GB' }, 'seen'), 'InvalidSize');
  await stop();
  await restored(PersistentVolume);
  const metadata = { namespace: here, name: 'seat' };
  await api.create(PersistentVolumeClaim, { metadata, spec: { ...template, storageClassName: here } });
  await bound(metadata);
  expect((await claim(metadata)).spec?.volumeName).not.toBe(home);
});

test("a newcomer's waiting claim that Kubernetes binds to a restored home is deleted, and both are served", async () => {
  const { here, user, storedParked, restored } = await setUp();
  const home = await storedParked(user('alpha'), 'seat');
  const metadata = { namespace: here, name: 'seat', finalizers: ['stowage.dev/first-volume'] };
  await restored(PersistentVolume);
  await api.create(UserVolumeRequest, { metadata, spec: user('beta') });
  await api.create(PersistentVolumeClaim, {
    metadata: { ...metadata, annotations: homeAnnotations(user('beta')) },
    spec: { ...template, storageClassName: here },
  });
  await bound(metadata);
  expect((await claim(metadata)).spec?.volumeName).toBe(home);
  await start();
  expect(await served(metadata)).not.toBe(home);
  expect(await served(await ask(here, user('alpha')))).toBe(home);
});

const KINDS = [PersistentVolume, PersistentVolumeClaim, UserVolumeReceipt, UserVolumeRequest, UserVolumePool];
const watched = (kinds: Kind[]) => [
  () => start(),
  ...kinds.flatMap((kind) => [kind, () => sleep(300), atRest]),
];

test.each([
  ['the controller last', [...KINDS, () => sleep(2000), () => start()]],
  ['the controller first', watched(KINDS)],
  ['the controller first, and volumes last', watched([...KINDS.slice(1), PersistentVolume])],
])(
  'adopted, retained and used claims of the first release stay through a restore with %s',
  async (_, order) => {
    const { here, user, storedWithClaim, restored } = await setUp({ retainClaims: true });
    const adopted = await storedWithClaim(user('alpha'), 'adopted', (uid) => ({
      'stowage.dev/adopted-claim': uid,
    }));
    const retained = await storedWithClaim(user('beta'), 'retained', () => ({}));
    const used = await storedWithClaim(user('gamma'), 'used', () => ({ 'stowage.dev/last-used': 'now' }));
    await ask(here, user('gamma'), 'used');
    const claims = () => api.list(PersistentVolumeClaim, { namespace: here });
    let uids: string[] = [];
    const noteUids = async () => (uids = (await claims()).map(({ metadata }) => metadata.uid));
    await restored(...order.flatMap((turn) => (turn === PersistentVolumeClaim ? [turn, noteUids] : [turn])));

    await bound(adopted);
    expect(await served(used)).toBe(used.volumeName);
    expect(await served(await ask(here, user('beta'), 'retained'))).toBe(retained.volumeName);
    expect(uids).toHaveLength(3);
    expect((await claims()).map((claim) => !isTerminating(claim) && claim.metadata.uid)).toEqual(uids);
    expect(await served(await ask(here, user('alpha')))).toBe(adopted.volumeName);
  },
);

test('a claim of the first release is given up when its request ends', async () => {
  const { here, user, storedWithClaim } = await setUp();
  const used = await storedWithClaim(user('alpha'), 'home', () => ({ 'stowage.dev/last-used': 'now' }));
  await ask(here, user('alpha'));
  await start();
  await served(used);
  await remove(UserVolumeRequest, used);
  await parked(used.volumeName);
  expect((await volume(used.volumeName)).metadata.annotations?.['stowage.dev/last-used']).toMatch(/^\d{4}-/);
});

test("the first release's oversized volume fits its user's quota, and of its two in one folder a person chooses", async () => {
  const { here, user, storedParked } = await setUp();
  const hostPath = { path: `${cluster.folder}/shared` };
  const home = await storedParked(user('beta'), 'home', { hostPath, capacity: { storage: '50Gi' } });
  const twin = await storedParked(user('alpha'), 'home', { hostPath });
  await start();
  const second = await ask(here, user('alpha'), 'second');
  await told(second, 'StorageShared', home);
  await gone(PersistentVolumeClaim, second);
  const first = await ask(here, user('beta'));
  await told(first, 'StorageShared', twin);
  const annotations = { 'stowage.dev/shares-storage-with': home };
  await edit(PersistentVolume, { name: twin }, { metadata: { annotations } });
  expect(await served(first)).toBe(home);
  expect((await claim(first)).spec?.resources).toEqual(template.resources);
});

test("a home whose adopted claim is long gone does not go to that claim's namesake", async () => {
  const { here, user, stored, restored } = await setUp();
  const metadata = { namespace: here, name: 'adopted' };
  const home = await stored(
    user('alpha'),
    { ...metadata, uid: 'gone' },
    { 'stowage.dev/adopted-claim': 'old' },
  );
  await restored(PersistentVolume);
  await start();
  await parked(home);
  const spec = { ...template, storageClassName: here, volumeName: home };
  await api.create(PersistentVolumeClaim, { metadata, spec });
  await told(await ask(here, { ...user('alpha'), size: '10GB' }, 'seen'), 'InvalidSize');
  await parked(home);
});

test('a newcomer is told how to free the name of a restored claim whose request is not back', async () => {
  const { here, user, storedWithClaim, restored } = await setUp();
  const seat = await storedWithClaim(user('alpha'), 'seat', () => ({}));
  await restored(PersistentVolume, PersistentVolumeClaim);
  await start();
  await told(await ask(here, user('beta'), 'seat'), 'ClaimNameTaken', 'delete it');
  await remove(PersistentVolumeClaim, seat);
  expect(await served(seat)).not.toBe(seat.volumeName);
  expect(await served(await ask(here, user('alpha')))).toBe(seat.volumeName);
});

/** Installs a policy's binding, which is then younger than all that exists, and starts a controller that heeds it. */
async function startUnderPolicy(name: string) {
  const Binding = builtin(
    'admissionregistration.k8s.io/v1',
    'ValidatingAdmissionPolicyBinding',
    'validatingadmissionpolicybindings',
    'Cluster',
  );
  await api.create(Binding, { metadata: { name }, spec: { policyName: name, validationActions: ['Deny'] } });
  await sleep(1000);
  manager = await cluster.run(operatorWith({ requestsPolicy: name }));
}

test('an unchecked request stays so through a restore, and does not hold a home that comes its way', async () => {
  const { here, user, storedParked, restored } = await setUp();
  const home = await storedParked(user('victim'), 'old');
  const between = await ask(here, user('victim'));
  await startUnderPolicy(`${here}-policy`);
  await told(between, 'Unchecked');
  await restored(UserVolumeRequest);
  await told(between, 'Unchecked');

  const own = await ask(here, { ...user('victim'), claimName: between.name }, 'own');
  expect(await served(own)).toBe(home);
  await remove(UserVolumeRequest, own);
  await parked(home);
});

test('the volume of a first claim whose request turns out unchecked outlasts that claim', async () => {
  const { here, user } = await setUp();
  const metadata = { namespace: here, name: 'home', finalizers: ['stowage.dev/first-volume'] };
  await api.create(UserVolumeRequest, { metadata, spec: user('alpha') });
  await api.create(PersistentVolumeClaim, {
    metadata: { ...metadata, annotations: homeAnnotations(user('alpha')) },
    spec: { ...template, storageClassName: here },
  });
  await bound(metadata);
  const name = (await claim(metadata)).spec!.volumeName!;
  await startUnderPolicy(`${here}-policy`);
  await told(metadata, 'Unchecked');
  await remove(PersistentVolumeClaim, metadata);
  await gone(PersistentVolumeClaim, metadata);
  expect((await volume(name))?.spec?.persistentVolumeReclaimPolicy).toBe('Retain');
});
