import { afterAll, expect, test } from '@jest/globals';
import { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { explore, startCluster, type Scenario } from '@stowage/testing';
import { binOf } from '@stowage/tools';
import { crds, UserVolumeReceipt } from '../src/api.ts';
import { isClosed } from '../src/core/closing.ts';
import { homeKeyOf, keyFor, PURGE_AFTER } from '../src/core/keys.ts';
import { actorsOn } from './fixtures.ts';
import { alpha, claimSpec, HOME, invariantsFor, setStage } from './stage.ts';

const cluster = await startCluster({ crds });
afterAll(() => cluster.stop());
const { ask, claim, gone, provision, receiptOf, scenario, served, startParked, told, volume } =
  await setStage(cluster);

const bin = (...args: string[]) => [process.execPath, binOf('userdata-volumes'), ...args, '--yes'];
const beta = { ...alpha, user: 'beta' };
const plain = { namespace: 'here', name: 'plain' };

/** A lost reply leaves a command where a crash does, and a command has no watches that could lag. */
const faults = ['crash'] as const;

const retained: Scenario['invariants'] = {
  'a volume that is or was a home stays retained': (world, before) =>
    before
      .list(PersistentVolume)
      .filter(({ spec }) => spec?.persistentVolumeReclaimPolicy === 'Retain')
      .every(
        ({ metadata }) =>
          world.get(PersistentVolume, metadata)?.spec?.persistentVolumeReclaimPolicy === 'Retain',
      ),
};

test('rename takes a home to the new name and leaves the old nothing, through a crash at every write', async () => {
  const { writes } = await explore(cluster, {
    ...scenario(async ({ command }) => {
      await startParked();
      await command(bin('rename', alpha.pool, alpha.user, beta.user));
      expect(await receiptOf(alpha)).toBeUndefined();
      await told(await ask('here', alpha), 'Binding');
      expect(await served(await ask('there', beta))).toBe(HOME);
    }),
    faults,
    // What follows is an ordinary first use and an ordinary return.
    at: (_, i, writes) => i <= writes.findIndex((write) => write.startsWith('delete uservolumereceipts')),
    invariants: {
      ...invariantsFor((claim) => homeKeyOf(claim) === keyFor(beta)),
      ...retained,
      "the volume is always one name's home": (world) => world.list(PersistentVolume).every(homeKeyOf),
    },
  });
  expect(writes[0]).toBe(`patch persistentvolumes ${HOME}`);
});

test('release takes a home to a plain claim, through a crash at every write', async () => {
  const { writes } = await explore(cluster, {
    ...scenario(async ({ until, command }) => {
      await startParked();
      await command(bin('release', alpha.pool, alpha.user, '--claim=here/plain'));
      await until(async () => (await claim(plain)).status?.phase === 'Bound');
      expect([homeKeyOf(await volume(HOME)), await receiptOf(alpha)]).toEqual([undefined, undefined]);
    }),
    faults,
    invariants: {
      ...invariantsFor(({ metadata }) => metadata.name === plain.name),
      ...retained,
      "the volume is either the user's or the claim's": (world) =>
        world
          .list(PersistentVolume)
          .every((each) => (homeKeyOf(each) === undefined) === (each.spec?.claimRef?.name === plain.name)),
    },
  });
  expect(writes).toContain('create persistentvolumeclaims here/plain');
});

test("adopt --all makes each claim its own user's home, through a crash at its writes", async () => {
  const users = [alpha, beta];
  const { writes } = await explore(cluster, {
    ...scenario(async ({ api, until, command }) => {
      for (const { user } of users) {
        const metadata = { namespace: 'here', name: user, annotations: { user } };
        await api.create(PersistentVolumeClaim, { metadata, spec: claimSpec });
        await provision(metadata, user);
        await until(async () => (await claim(metadata)).status?.phase === 'Bound');
      }
      await command(bin('adopt', alpha.pool, '--all', '-n=here', '--user-from-annotation=user'));
      for (const owner of users)
        await until(async () => (await receiptOf(owner)).spec.volumeName === owner.user);
    }),
    faults,
    // The rest is as after a single adoption.
    at: (_, i, writes) => i <= writes.findLastIndex((write) => write.startsWith('create uservolumereceipts')),
    invariants: {
      ...invariantsFor(({ metadata }) => metadata.name === alpha.user),
      ...retained,
      "a volume is no other user's": (world) =>
        world
          .list(PersistentVolume)
          .every((each) => [undefined, `homes/${each.metadata.name}`].includes(homeKeyOf(each))),
    },
  });
  expect(writes).toContain('patch persistentvolumes beta');
});

test('a delayed purge erases one home, and never one that was opened again, through a crash at every write', async () => {
  const { writes } = await explore(cluster, {
    ...scenario(async ({ api, command }) => {
      await startParked();
      await startParked(beta, 'beta');
      await command(bin('purge', beta.pool, beta.user, '--after=30d'));
      await command(bin('purge', beta.pool, '--abort'));
      expect(isClosed(await volume('beta'))).toBe(false);
      await command(bin('purge', alpha.pool, alpha.user, '--after=1d'));
      const annotations = { [PURGE_AFTER]: '2020-01-01T00:00:00Z' };
      await actorsOn(api).edit(PersistentVolume, { name: HOME }, { metadata: { annotations } });
      await gone(PersistentVolume, { name: HOME });
    }),
    faults,
    invariants: {
      'no volume is ever free': (world) => world.list(PersistentVolume).every(({ spec }) => spec?.claimRef),
      "another's home stays": (world, before) =>
        !before.get(PersistentVolume, { name: 'beta' }) ||
        world.get(PersistentVolume, { name: 'beta' })?.spec?.persistentVolumeReclaimPolicy === 'Retain',
      'no user is lost': (world, before) =>
        !before.get(PersistentVolume, { name: HOME }) ||
        world
          .list(UserVolumeReceipt)
          .filter(({ spec }) => spec.user === alpha.user)
          .every(({ spec }) => world.list(PersistentVolume).some((each) => homeKeyOf(each) === keyFor(spec))),
    },
  });
  expect(writes.slice(-2)).toEqual([
    expect.stringMatching(/^delete uservolumereceipts /),
    `patch persistentvolumes ${HOME}`,
  ]);
});
