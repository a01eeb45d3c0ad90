import { afterAll, describe, expect, test } from '@jest/globals';
import {
  can,
  ConfigMap,
  connect,
  defineController,
  defineKeyedController,
  indexBy,
  isTerminating,
  ready,
  Secret,
  view,
  type Api,
  type Context,
  type Controller,
} from '@stowage/reconcile';
import { explore, startCluster, startProxy, type Scenario } from '@stowage/testing';

const cluster = await startCluster({ controllerManager: false });
afterAll(() => cluster.stop());

// In these scenarios a ConfigMap is a user's order, and Secrets are what a controller makes for it.
const namespace = await cluster.namespace();
const at = (name: string) => ({ namespace, name });
const Orders = view(ConfigMap, { name: 'order' });
const access = [can(Secret, ['create', 'patch', 'delete'])];
const exists = (api: Api, name: string) => api.get(Secret, at(name)).then(Boolean);
const order = async (api: Api) => (await api.get(ConfigMap, at('order')))!;

async function ensure({ api, cache }: Context, name: string) {
  if (!cache.get(Secret, at(name))) await api.create(Secret, { metadata: at(name) });
}

const scenario = (controller: Controller, rest: Pick<Scenario, 'steps'> & Partial<Scenario>): Scenario => ({
  operator: () => ({ name: 'subject', controllers: [controller], namespaces: [namespace] }),
  observe: [ConfigMap, Secret],
  ...rest,
});

/** A run that goes wrong fails only when its patience ends, so the buggy controllers get less. */
const failureOf = (buggy: Scenario) =>
  explore(cluster, { ...buggy, withinMs: 6000 }).then(
    () => Promise.reject(new Error('The bug was not found')),
    ({ message }: Error) => ({ message, replay: /STOWAGE_REPLAY=(\S+)$/.exec(message)?.[1] }),
  );

test('an effect outside the cluster that only the next write records is caught by a lost request', async () => {
  let effects = 0;
  const controller = defineController({
    for: Orders,
    watches: [Secret],
    access,
    async reconcile(_, context) {
      if (!context.cache.get(Secret, at('first'))) effects++;
      await ensure(context, 'first');
      return ready();
    },
  });
  const { replay } = await failureOf(
    scenario(controller, {
      faults: ['lost-request'],
      async steps({ api, until }) {
        effects = 0;
        await api.create(ConfigMap, { metadata: at('order') });
        await until(() => exists(api, 'first'));
        expect(effects).toBe(1);
      },
    }),
  );
  expect(replay).toBe('lost-request:1');
});

describe('an intermediate state', () => {
  const pair = (buggy: boolean) =>
    scenario(
      defineController({
        for: Orders,
        watches: [Secret],
        access,
        async reconcile(_, context) {
          // The bug: the first step's result is taken as proof of the second's.
          if (buggy && context.cache.get(Secret, at('first'))) return ready();
          await ensure(context, 'first');
          await ensure(context, 'second');
          return ready();
        },
      }),
      {
        async steps({ api, until }) {
          await api.create(ConfigMap, { metadata: at('order') });
          await until(() => exists(api, 'first'));
        },
      },
    );

  test('is survived by a sound controller, in three runs for each write', async () => {
    expect(await explore(cluster, pair(false))).toEqual({
      writes: [`create secrets ${namespace}/first`, `create secrets ${namespace}/second`],
      passed: ['crash:1', 'lost-reply:1', 'lag:1', 'crash:2', 'lost-reply:2', 'lag:2', 'lag:0'],
      skipped: [],
      unreached: [],
    });
  });

  test('is caught by a crash, with the write named and the difference shown', async () => {
    const { message, replay } = await failureOf(pair(true));
    expect(replay).toBe('crash:1');
    expect(message).toContain(`a crash just after write 1 (create secrets ${namespace}/first)`);
    expect(message).toContain(`---- Secret ${namespace}/second`);
  });

  test('is not passed over if a write never recurs, as when a kind is not observed', async () => {
    const { message } = await failureOf({ ...pair(false), observe: [ConfigMap] });
    for (const secret of await cluster.api.list(Secret, { namespace }))
      await cluster.api.delete(Secret, secret);
    expect(message).toMatch(/never injected, since these writes did not recur: create secrets \S+first, /);
  });

  test("is caught in a command's writes too, unless running it again mends it", async () => {
    const idle = defineController({ for: Orders, reconcile: () => ready() });
    const script = (joint: string) =>
      scenario(idle, {
        faults: ['crash', 'lost-reply'],
        steps: ({ command }) => {
          const create = (name: string) => `"$0" "$1" create secret generic ${name} -n ${namespace}`;
          return command([
            'sh',
            '-c',
            `${create('first')} ${joint} ${create('second')}`,
            cluster.programs.kubectl,
          ]);
        },
      });
    expect((await explore(cluster, script(';'))).passed).toEqual([
      'crash:1',
      'lost-reply:1',
      'crash:2',
      'lost-reply:2',
    ]);
    expect((await failureOf(script('&&'))).replay).toBe('crash:1');
  });

  test('a run can be replayed alone, and a wrong name for it is refused', async () => {
    expect((await explore(cluster, { ...pair(true), replay: 'crash:2' })).passed).toEqual(['crash:2']);
    await expect(explore(cluster, { ...pair(true), replay: 'crash:9' })).rejects.toThrow(
      /There is no run "crash:9"/,
    );
  });
});

describe('a stale state', () => {
  const sweeper = (buggy: boolean) =>
    scenario(
      defineController({
        for: Secret,
        watches: [Orders],
        access,
        async reconcile(secret, { api, cache }) {
          // The bug: absence from the cache is taken as proof of absence.
          const wanted =
            cache.get(Orders, at('order')) ?? (!buggy && (await api.get(ConfigMap, at('order'))));
          await (wanted ? api.patch(Secret, secret, { immutable: true }) : api.delete(Secret, secret));
          return ready();
        },
      }),
      {
        async steps({ api, until, settle }) {
          await api.create(ConfigMap, { metadata: at('order') });
          await settle();
          await api.create(Secret, { metadata: at('data') });
          await until(
            async () =>
              (await api.get(Secret, at('data')))?.immutable !== undefined || !(await exists(api, 'data')),
          );
          await api.delete(ConfigMap, await order(api));
          await until(async () => !(await exists(api, 'data')));
        },
        invariants: {
          'data goes only after its order': (world, before) =>
            !(
              before.get(Secret, at('data')) &&
              !world.get(Secret, at('data')) &&
              world.get(ConfigMap, at('order'))
            ),
        },
      },
    );

  test('is caught by lagging watches, at the very event that breaks the invariant', async () => {
    const { message, replay } = await failureOf({ ...sweeper(true), replay: 'lag:0' });
    expect(replay).toBe('lag:0');
    expect(message).toContain(
      `"data goes only after its order" broke when Secret ${namespace}/data was deleted`,
    );
  });

  test('is survived with a live read', async () => {
    expect((await explore(cluster, { ...sweeper(false), replay: 'lag:0' })).passed).toEqual(['lag:0']);
  });
});

describe('an unobserved state', () => {
  const HOLD = 'example.org/hold';
  const cleaner = (buggy: boolean) =>
    scenario(
      defineKeyedController({
        name: 'cleaner',
        keys: [indexBy(Orders, () => 'order'), indexBy(Secret, () => 'order')],
        access,
        async reconcile(_, context) {
          const current = context.cache.get(Orders, at('order'));
          const secret = context.cache.get(Secret, at('data'));
          // The bug: it cleans up only if it happens to see the order while that is terminating.
          const ended = current ? isTerminating(current) : !buggy;
          if (ended && secret) await context.api.delete(Secret, secret);
          if (current && !ended) await ensure(context, 'data');
          return ready();
        },
      }),
      {
        async steps({ api, until, settle }) {
          await api.create(ConfigMap, { metadata: { ...at('order'), finalizers: [HOLD] } });
          await until(() => exists(api, 'data'));
          await api.delete(ConfigMap, await order(api));
          await settle();
          await api.patch(ConfigMap, await order(api), { metadata: { finalizers: null } });
        },
      },
    );

  test('is caught by watches that skip it', async () => {
    const { message, replay } = await failureOf({ ...cleaner(true), replay: 'lag:1' });
    expect(replay).toBe('lag:1');
    expect(message).toContain(`+--- Secret ${namespace}/data`);
  });

  test('is survived by deciding from the current state', async () => {
    expect((await explore(cluster, { ...cleaner(false), replay: 'lag:1' })).passed).toEqual(['lag:1']);
  });
});

test('what a controller does wrong only after its restart is caught', async () => {
  let lives = 0;

  const twinning = () => {
    const life = ++lives;
    return defineController({
      for: Orders,
      watches: [Secret],
      access,
      // The bug: the name depends on something that does not survive a crash.
      reconcile: (_, context) => ensure(context, life > 3 ? 'twin' : 'first').then(() => ready()),
    });
  };
  const { message } = await failureOf({
    replay: 'crash:1',
    operator: () => ({ name: 'subject', controllers: [twinning()], namespaces: [namespace] }),
    observe: [ConfigMap, Secret],
    async steps({ api, until }) {
      await api.create(ConfigMap, { metadata: at('order') });
      await until(() => exists(api, 'first'));
    },
  });
  expect(message).toContain(`+--- Secret ${namespace}/twin`);
});

test('a field that rightly differs between runs fails an exploration, until it is normalized', async () => {
  const salting = defineController({
    for: Orders,
    watches: [Secret],
    access,
    async reconcile(_, { api, cache }) {
      const stringData = { salt: String(Math.random()) };
      if (!cache.get(Secret, at('data'))) await api.create(Secret, { metadata: at('data'), stringData });
      return ready();
    },
  });
  const salted = scenario(salting, {
    replay: 'crash:1',
    async steps({ api, until }) {
      await api.create(ConfigMap, { metadata: at('order') });
      await until(() => exists(api, 'data'));
    },
  });
  expect((await failureOf(salted)).message).toMatch(/^\+ +salt:/m);
  const { passed } = await explore(cluster, { ...salted, normalize: (object) => ({ ...object, data: {} }) });
  expect(passed).toEqual(['crash:1']);
});

test('an async invariant, which could never fail, is refused', async () => {
  const idle = defineController({ for: Orders, reconcile: () => ready() });
  const steps: Scenario['steps'] = async ({ api }) =>
    void (await api.create(ConfigMap, { metadata: at('order') }));
  const { message } = await failureOf(scenario(idle, { steps, invariants: { late: async () => false } }));
  expect(message).toContain('An invariant cannot be async');
});

test('a lost reply catches a write that is not safe to repeat', async () => {
  const { message, replay } = await failureOf({
    replay: 'lost-reply:1',
    ...scenario(
      defineController({
        for: Orders,
        access: [...access, can(ConfigMap, ['patch'])],
        async reconcile(current, { api }) {
          if (current.data) return ready();
          // The bug: a new name at each try.
          await api.create(Secret, { metadata: at(crypto.randomUUID()) });
          await api.patch(ConfigMap, current, { data: { done: 'yes' } });
          return ready();
        },
      }),
      {
        async steps({ api, until }) {
          await api.create(ConfigMap, { metadata: at('order') });
          await until(async () => Boolean((await order(api)).data));
        },
      },
    ),
  });
  expect([replay, message]).toEqual(['lost-reply:1', expect.stringContaining('ended differently')]);
});

test('the proxy drops, refuses and stalls just the requests that it is told to', async () => {
  const proxy = await startProxy(cluster);
  const api = connect({ kubeconfig: proxy.kubeconfig });
  const create = (name: string) => api.create(Secret, { metadata: { namespace: 'default', name } });
  proxy.inject({ name: 'dropped' }, 'drop');
  proxy.inject({ name: 'refused' }, { status: 409 });
  proxy.inject({ name: 'stalled' }, 'stall');

  const stalled = create('stalled').catch(String);
  await expect(create('dropped')).rejects.toThrow(/Cannot reach/);
  await expect(create('refused')).rejects.toThrow(/already exists/);
  await create('refused');
  proxy.close();
  expect(await stalled).toMatch(/Cannot reach/);
  expect(
    (await cluster.api.list(Secret, { namespace: 'default' })).map(({ metadata }) => metadata.name),
  ).toEqual(['refused']);
});
