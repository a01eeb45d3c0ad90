import { afterAll, afterEach, describe, expect, test } from '@jest/globals';
import {
  can,
  conditionOf,
  ConfigMap,
  defineController,
  defineKeyedController,
  defineKind,
  Event,
  indexBy,
  keyOf,
  Namespace,
  ready,
  Secret,
  stalled,
  Type,
  view,
  waiting,
  type Controller,
} from '@stowage/reconcile';
import { actionsOn, describeRequest, eventually, restore, startCluster } from '@stowage/testing';
import { once } from 'node:events';
import type { ObjectControllerOptions } from '../src/controller/object-controller.ts';
import { atRest, gate, harness, read, reported, Widget } from './support.ts';

// What the cluster knows of this kind has no room for conditions, unlike what the controller believes.
const Cramped = defineKind({
  ...Widget,
  version: 'v1',
  kind: 'Cramped',
  plural: 'crampeds',
  schema: Type.Object({ status: Widget.schema.properties['status']! }),
});
const crampedCrd = defineKind({
  ...Cramped,
  version: 'v1',
  schema: Type.Object({ status: Type.Optional(Type.Object({ note: Type.Optional(Type.String()) })) }),
});

const cluster = await startCluster({ crds: [Widget, crampedCrd], controllerManager: false });
const { api } = cluster;
const { edit, remove } = actionsOn(api);
const { run, cleanUp } = harness(cluster);
afterEach(cleanUp);
afterAll(() => cluster.stop());

/** Runs a controller of Widgets, and notes the name of each that it reconciles. */
async function widgets(options: Omit<ObjectControllerOptions<Widget>, 'for'>, ...more: Controller[]) {
  const passes: string[] = [];
  const controller = defineController({
    for: Widget,
    ...options,
    reconcile: (widget, context) => {
      passes.push(widget.metadata.name);
      return widget.metadata.name.startsWith('marker') ? ready() : options.reconcile(widget, context);
    },
  });
  const running = await run({ controllers: [controller, ...more] });
  const create = (name: string, text = 'first') =>
    api.create(Widget, { metadata: running.at(name), spec: { text } });
  let markers = 0;
  return {
    ...running,
    create,
    count: (name: string) => passes.filter((passed) => passed === name).length,
    /** A new Widget comes through the same watch as every earlier change, so all those have been acted on. */
    async settle() {
      await reported(api, (await create(`marker-${++markers}`)).metadata);
      await atRest(running.manager);
    },
  };
}

const sibling = ({ metadata }: Widget, name = metadata.name) => ({ namespace: metadata.namespace, name });
const typesOf = ({ status }: Widget) =>
  status?.conditions?.map(({ type, status: value }) => `${type}=${value}`);

describe('status', () => {
  test('follows the outcome as kstatus reads it, in one write per pass', async () => {
    const outcomes = {
      wait: waiting('Copying', 'x'),
      copy: waiting('Verifying', 'y'),
      stall: stalled('Bad', 'z'),
      done: ready(),
    };
    const { create, at, proxy } = await widgets({ reconcile: ({ spec }) => outcomes[spec.text as 'wait'] });
    expect((await create('a', 'wait')).status).toEqual({ observedGeneration: -1 });
    const first = await reported(api, at('a'), 'Copying');
    expect(typesOf(first)).toEqual(['Ready=False', 'Reconciling=True']);

    const longAgo = '2020-01-01T00:00:00Z';
    const theirs = {
      type: 'Theirs',
      status: 'True' as const,
      reason: 'X',
      message: '',
      lastTransitionTime: longAgo,
    };
    const conditions = [
      theirs,
      ...first.status!.conditions!.map((condition) => ({ ...condition, lastTransitionTime: longAgo })),
    ];
    await api.setStatus(Widget, first, { conditions });

    const turn = async (text: string, reason: string) => {
      await edit(Widget, at('a'), { spec: { text } });
      return reported(api, at('a'), reason);
    };
    expect(conditionOf(await turn('copy', 'Verifying'), 'Ready')?.lastTransitionTime).toBe(longAgo);
    expect(typesOf(await turn('stall', 'Bad'))).toEqual(['Theirs=True', 'Ready=False', 'Stalled=True']);
    const done = await turn('done', 'Ready');
    expect(typesOf(done)).toEqual(['Theirs=True', 'Ready=True']);
    expect(conditionOf(done, 'Ready')?.lastTransitionTime).not.toBe(longAgo);
    await eventually(() => expect(proxy.writes.filter(({ code }) => code === 200)).toHaveLength(4));
  });

  test('never reports on a spec that changed during the pass', async () => {
    const { open, opened } = gate();
    const { create, at, count, proxy } = await widgets({
      reconcile: ({ spec }) => opened.then(() => ready({ status: { note: spec.text } })),
    });
    await create('a');
    await eventually(() => count('a') === 1);
    await edit(Widget, at('a'), { spec: { text: 'second' } });
    open();
    expect((await reported(api, at('a'))).status?.note).toBe('second');
    await eventually(() => expect(proxy.writes.map(({ code }) => code)).toEqual([409, 200]));
  });

  test('names the field of an invalid object, which can still be deleted and delays no other', async () => {
    const Strict = defineKind({
      ...Widget,
      version: 'v1',
      schema: Type.Object({
        ...Widget.schema.properties,
        spec: Type.Object({ count: Type.Optional(Type.Integer({ minimum: 0 })) }),
      }),
    });
    const cleaned: boolean[] = [];
    const finalizer = {
      name: 'example.org/strict',
      cleanup: (object: Widget) => (cleaned.push(Strict.is(object)), ready()),
    };
    const { at } = await run({
      controllers: [
        defineController({ for: Strict, finalizer: finalizer as never, reconcile: () => ready() }),
      ],
    });
    await api.create(Widget, { metadata: at('a'), spec: { text: '' } });
    await reported(api, at('a'));
    await edit(Widget, at('a'), { spec: { count: -1 } });
    expect(conditionOf(await reported(api, at('a'), 'Invalid'), 'Stalled')?.message).toBe(
      'spec.count must be >= 0',
    );

    await reported(api, (await api.create(Widget, { metadata: at('b'), spec: { text: '' } })).metadata);
    await remove(Widget, at('a'));
    await eventually(async () => expect(await api.get(Widget, at('a'))).toBeUndefined());
    expect(cleaned).toEqual([false]);
  });

  test('becomes one Event where the CRD has no room, and nothing more is written after a restart', async () => {
    let passes = 0;
    const message = `\u001b[31m${'é'.repeat(2000)}`;
    const controller = defineController({
      for: Cramped,
      reconcile: () => (passes++, stalled('Bad', message, { status: { note: 'kept' } as never })),
    });
    const { at, namespace, proxy, manager, startAgain } = await run({ controllers: [controller] });
    await api.create(Cramped, { metadata: at('a') });
    const [event] = await eventually(async () => {
      const events = await api.list(Event, { namespace });
      expect(events).toMatchObject([
        { type: 'Warning', reason: 'Bad', regarding: { kind: 'Cramped', name: 'a' } },
      ]);
      return events;
    });
    expect(event?.note).toMatch(/^\\u001b\[31mé+\.\.\.$/);
    expect(await api.get(Cramped, at('a'))).toMatchObject({ status: { note: 'kept' } });

    await manager.stop();
    const again = await startAgain();
    await eventually(() => passes === 2);
    await again.stop();
    expect(proxy.writes.map(({ resource }) => resource)).toEqual(['crampeds', 'events']);
  });
});

describe('a pass', () => {
  test('keeps its back-off although each failure writes a new status', async () => {
    const times: number[] = [];
    const { create, at, logged } = await widgets({
      reconcile: () => {
        throw new Error(`Failure ${times.push(performance.now())}`);
      },
    });
    await create('a');
    await eventually(() => times.length >= 9);
    expect(times[8]! - times[7]!).toBeGreaterThan(600);
    const causes = logged.flatMap((entry) => entry['causes'] ?? []);
    expect(new Set(causes.slice(1))).toEqual(new Set(['retry']));
    expect(conditionOf(await read(api, Widget, at('a')), 'Reconciling')?.message).toMatch(/^Failure \d+$/);
  });

  test('is not retried after a terminal error, and is repeated by a timer and by the resync', async () => {
    const { create, count, logged } = await widgets({
      reconcile: ({ spec }) => (spec.text === 'timed' ? ready({ afterMs: 20 }) : stalled('Bad', 'x')),
    });
    await create('stalled');
    await create('timed', 'timed');
    await eventually(() => count('timed') >= 10);
    expect(count('stalled')).toBe(1);
    expect(logged).toContainEqual(expect.objectContaining({ causes: ['timer'] }));

    const resynced = await widgets({ resyncMs: 50, reconcile: () => ready() });
    await resynced.create('a');
    await eventually(() => resynced.count('a') >= 3);
  });

  test('is cut off at its deadline, says so, and can write no more', async () => {
    const { create, at } = await widgets({
      deadlineMs: 100,
      access: [can(ConfigMap, ['create'])],
      async reconcile(widget, { api: own, signal }) {
        await once(signal, 'abort');
        await own.create(ConfigMap, { metadata: sibling(widget) });
        return ready();
      },
    });
    await create('a');
    expect(conditionOf(await reported(api, at('a'), 'Error'), 'Ready')?.message).toMatch(/deadline of 0.1 s/);
    expect(await api.get(ConfigMap, at('a'))).toBeUndefined();
  });

  test('runs again when anything that it read changes, and logs every cause', async () => {
    const byColour = indexBy(Secret, ({ metadata }) => metadata.labels?.['colour']);
    let held = Promise.resolve();
    const { create, at, count, logged, settle, proxy } = await widgets({
      watches: [ConfigMap, Secret],
      async reconcile(widget, { cache }) {
        const found = [cache.get(ConfigMap, sibling(widget, 'read')), ...cache.find(byColour, 'red')].filter(
          Boolean,
        );
        await held;
        return ready({ status: { note: String(found.length) } });
      },
    });
    const note = (text: string) =>
      eventually(async () => expect((await read(api, Widget, at('a'))).status?.note).toBe(text));
    await create('a');
    await note('0');

    await api.create(ConfigMap, { metadata: at('unread') });
    await api.create(Secret, { metadata: { ...at('blue'), labels: { colour: 'blue' } } });
    await api.create(ConfigMap, { metadata: at('read') });
    await note('1');
    await api.create(Secret, { metadata: { ...at('red'), labels: { colour: 'red' } } });
    await note('2');
    await settle();
    expect(count('a')).toBe(3);

    // Two changes that arrive together make one pass.
    const resume = proxy.stallWatches();
    const { open, opened } = gate();
    held = opened;
    await edit(Secret, at('red'), { metadata: { labels: { colour: 'blue' } } });
    await api.create(Secret, { metadata: { ...at('crimson'), labels: { colour: 'red' } } });
    await remove(ConfigMap, at('read'));
    resume();
    await eventually(() => count('a') === 4);
    open();
    await note('1');
    const causes = () =>
      logged.filter(({ key }) => key === keyOf(at('a'))).flatMap((entry) => entry['causes'] ?? []);
    await eventually(() => expect(causes()).toContain(`Secret ${keyOf(at('red'))} changed`));
    expect(causes()).toEqual(
      expect.arrayContaining([`Widget ${keyOf(at('a'))} created`, `ConfigMap ${keyOf(at('read'))} created`]),
    );
  });
});

describe('reading its own writes', () => {
  test('the cache holds a create, an edit and a deletion at once, in every view, with the watches silent', async () => {
    const Flagged = view(ConfigMap, { labels: { matchLabels: { flag: 'on' } }, metadataOnly: true });
    const seen: unknown[] = [];
    const { create, at, proxy } = await widgets({
      watches: [ConfigMap, Flagged],
      access: [can(ConfigMap, ['create', 'patch', 'delete'])],
      async reconcile(widget, { api: own, cache }) {
        if (seen.length > 0) return ready();
        const metadata = sibling(widget);
        const look = () =>
          seen.push([cache.get(ConfigMap, metadata)?.data?.['n'], cache.list(Flagged).length]);
        const created = await own.create(ConfigMap, {
          metadata: { ...metadata, labels: { flag: 'on' } },
          data: { n: '1' },
        });
        look();
        const edited = await own.patch(ConfigMap, created, {
          metadata: { labels: null, finalizers: ['example.org/x'] },
          data: { n: '2' },
        });
        look();
        await own.delete(ConfigMap, edited);
        look();
        await own.patch(ConfigMap, cache.get(ConfigMap, metadata)!, { metadata: { finalizers: null } });
        look();
        return ready();
      },
    });
    proxy.stallWatches({ resource: 'configmaps' });
    await create('a');
    await reported(api, at('a'));
    expect(seen).toEqual([
      ['1', 1],
      ['2', 0],
      ['2', 0],
      [undefined, 0],
    ]);
  });

  test.each([0, 200])('a write wakes every key but its own (reply %i ms late)', async (delayReplyMs) => {
    const noticed: string[] = [];
    const onlooker = defineKeyedController({
      name: 'onlooker',
      keys: [indexBy(Widget, ({ status }) => status?.note)],
      reconcile: (key) => (noticed.push(key), ready()),
    });
    const { create, at, count, proxy, settle } = await widgets(
      {
        reconcile(widget, { cache }) {
          if (widget.metadata.name === 'writer') return ready({ status: { note: 'written' } });
          return cache.get(Widget, sibling(widget, 'writer'))?.status?.note
            ? ready()
            : waiting('Waiting', '');
        },
      },
      onlooker,
    );
    await create('reader');
    await reported(api, at('reader'), 'Waiting');
    proxy.inject({ name: 'writer' }, { delayReplyMs });
    await create('writer');
    await reported(api, at('reader'));
    await settle();
    expect([count('writer'), noticed]).toEqual([1, ['written']]);
  });

  test('a write does not hide the change of another party that came just before it', async () => {
    const notes: unknown[] = [];
    const { create, at, proxy } = await widgets({
      watches: [ConfigMap],
      access: [can(ConfigMap, ['patch'])],
      async reconcile(widget, { api: own, cache }) {
        notes.push(cache.get(ConfigMap, sibling(widget))?.data?.['theirs']);
        await own.patch(ConfigMap, await read(own, ConfigMap, sibling(widget)), { data: { ours: 'x' } });
        return ready();
      },
    });
    proxy.stallWatches({ resource: 'configmaps' });
    await api.create(ConfigMap, { metadata: at('a'), data: { theirs: 'news' } });
    await create('a');
    await eventually(() => expect(notes).toEqual([undefined, 'news']));
  });
});

describe('a finalizer', () => {
  const name = 'example.org/widget';

  test('is stored before any work, and stays until the cleanup is done', async () => {
    const { create, at, proxy } = await widgets({
      owns: [ConfigMap],
      reconcile: (widget, { children }) =>
        children.apply(ConfigMap, { metadata: sibling(widget) }).then(() => ready()),
      finalizer: {
        name,
        cleanup: (widget, { cache }) =>
          cache.get(ConfigMap, widget.metadata) ? waiting('ChildRemains', '') : ready(),
      },
    });
    await create('a');
    await reported(api, at('a'));
    const key = keyOf(at('a'));
    expect(proxy.writes.map(describeRequest)).toEqual([
      `patch widgets ${key}`,
      `patch configmaps ${key}`,
      `patch widgets/status ${key}`,
    ]);

    await remove(Widget, at('a'));
    await reported(api, at('a'), 'ChildRemains');
    await remove(ConfigMap, at('a'));
    await eventually(async () => expect(await api.get(Widget, at('a'))).toBeUndefined());
  });

  test('comes and goes with its condition, and an object that is not served is not touched', async () => {
    const { create, at, settle } = await widgets({
      serves: ({ metadata }) => metadata.name !== 'foreign',
      reconcile: () => ready(),
      finalizer: { name, when: ({ spec }) => spec.text === 'first', cleanup: () => ready() },
    });
    const foreign = await create('foreign');
    await create('a');
    expect((await reported(api, at('a'))).metadata.finalizers).toEqual([name]);
    await edit(Widget, at('a'), { spec: { text: 'second' } });
    expect((await reported(api, at('a'))).metadata.finalizers).toBeUndefined();
    await settle();
    expect(await read(api, Widget, at('foreign'))).toEqual(foreign);
  });
});

describe.each(['reference', 'label'] as const)('children that are owned by %s', (by) => {
  const parent = (adopt = false) =>
    widgets({
      owns: [{ source: ConfigMap, by, blockOwnerDeletion: true }],
      async reconcile(widget, { children }) {
        const wanted = widget.spec.text
          .split(',')
          .map((name) => ({ metadata: sibling(widget, name), data: { a: 'right' } }));
        for (const manifest of wanted) await children.apply(ConfigMap, manifest, { adopt });
        await children.prune(ConfigMap, wanted);
        return ready();
      },
    });
  const contents = async (namespace: string) =>
    (await api.list(ConfigMap, { namespace })).map(({ metadata, data }) => `${metadata.name}=${data?.['a']}`);

  test('are repaired and pruned, and cost no write at rest or after a restart', async () => {
    const { create, at, namespace, proxy, manager, startAgain, count } = await parent();
    await api.create(ConfigMap, { metadata: at('bystander'), data: { a: 'theirs' } });
    await create('w', 'x,y,z');
    await reported(api, at('w'));
    await edit(ConfigMap, at('x'), { data: { a: 'wrong' } });
    await remove(ConfigMap, at('y'));
    await eventually(async () =>
      expect(await contents(namespace)).toEqual(['bystander=theirs', 'x=right', 'y=right', 'z=right']),
    );
    await edit(Widget, at('w'), { spec: { text: 'x' } });
    await reported(api, at('w'));
    expect(await contents(namespace)).toEqual(['bystander=theirs', 'x=right']);
    expect((await read(api, ConfigMap, at('x'))).metadata.ownerReferences?.length).toBe(
      by === 'label' ? undefined : 1,
    );

    await manager.stop();
    const [passes, requests] = [count('w'), proxy.requests.length];
    const again = await startAgain();
    await eventually(() => count('w') > passes);
    await again.stop();
    expect(
      proxy.requests.slice(requests).filter(({ verb }) => !['get', 'list', 'watch'].includes(verb)),
    ).toEqual([]);
  });

  test('never include another party’s object, and are made as soon as that is gone', async () => {
    const { create, at, namespace } = await parent();
    await api.create(ConfigMap, { metadata: at('x'), data: { a: 'theirs' } });
    await create('w', 'x');
    expect(conditionOf(await reported(api, at('w'), 'NotOurs'), 'Stalled')?.message).toContain(
      `ConfigMap ${namespace}/x`,
    );
    expect(await contents(namespace)).toEqual(['x=theirs']);
    await remove(ConfigMap, at('x'));
    await reported(api, at('w'));
  });

  test('adopt an unmarked object by opt-in, but never the child of another', async () => {
    const { create, at, namespace } = await parent(true);
    await api.create(ConfigMap, { metadata: at('x'), data: { a: 'theirs' } });
    await create('w', 'x');
    await reported(api, at('w'));
    expect(await contents(namespace)).toEqual(['x=right']);
    await create('rival', 'x');
    await reported(api, at('rival'), 'NotOurs');
  });

  test('return to their owner after a restore, and not to a rival that came back first', async () => {
    const { create, at, namespace, manager, startAgain } = await parent();
    await create('w', 'x');
    await reported(api, at('w'));
    await manager.stop();
    const rival = async () => reported(api, (await create('rival', 'x')).metadata, 'NotOurs');
    await restore(cluster, {
      order: [ConfigMap, startAgain, rival, Widget],
      only: ({ metadata }) => metadata.namespace === namespace,
    });
    const { uid } = (await reported(api, at('w'))).metadata;
    const { ownerReferences } = (await read(api, ConfigMap, at('x'))).metadata;
    expect(ownerReferences).toEqual(by === 'label' ? undefined : [expect.objectContaining({ uid })]);
  });
});

test('a child whose owner reference was taken off by hand is left alone', async () => {
  const { create, at } = await widgets({
    owns: [ConfigMap],
    reconcile: (widget, { children }) =>
      children.apply(ConfigMap, { metadata: sibling(widget) }).then(() => ready()),
  });
  await reported(api, (await create('a')).metadata);
  await edit(ConfigMap, at('a'), { metadata: { ownerReferences: null } });
  await reported(api, at('a'), 'NotOurs');
});

test('a child whose name is taken outside the view is made once that object is gone', async () => {
  const labels = { mine: 'yes' };
  const { create, at } = await widgets({
    owns: [view(ConfigMap, { labels: { matchLabels: labels } })],
    maxBackoffMs: 100,
    reconcile: (widget, { children }) =>
      children.apply(ConfigMap, { metadata: { ...sibling(widget), labels } }).then(() => ready()),
  });
  await api.create(ConfigMap, { metadata: at('a') });
  await create('a');
  await eventually(async () =>
    expect(conditionOf(await read(api, Widget, at('a')), 'Ready')?.message).toMatch(/made by someone else/),
  );
  await remove(ConfigMap, at('a'));
  await reported(api, at('a'));
});

test('a CRD without a status subresource gets an Event', async () => {
  const Plain = defineKind({ ...Cramped, version: 'v1', kind: 'Plain', plural: 'plains' });
  await cluster.install(defineKind({ ...Plain, version: 'v1', schema: Type.Object({}) }));
  const { at, namespace } = await run({
    controllers: [defineController({ for: Plain, reconcile: () => stalled('Bad', 'x') })],
  });
  await api.create(Plain, { metadata: at('a') });
  await eventually(async () =>
    expect(await api.list(Event, { namespace })).toMatchObject([{ reason: 'Bad' }]),
  );
});

test.each([0, Infinity, NaN, 40 * 86_400_000])(
  'a resync of %d ms, which would be a tight loop, is refused',
  (resyncMs) => {
    expect(() => defineController({ for: Widget, resyncMs, reconcile: () => ready() })).toThrow(
      /^resyncMs is/,
    );
  },
);

test('a reference is refused where the garbage collector would delete the child', async () => {
  const { create, at } = await widgets({
    owns: [Namespace],
    reconcile: (_, { children }) =>
      children.apply(Namespace, { metadata: { name: 'too-far' } }).then(() => ready()),
  });
  await create('a');
  expect(conditionOf(await reported(api, at('a'), 'Error'), 'Ready')?.message).toMatch(/only by label/);
  expect(await api.get(Namespace, { name: 'too-far' })).toBeUndefined();
});

test("a child's name without a namespace means the owner's, so that what is to be kept stays", async () => {
  const { create, at, proxy } = await widgets({
    owns: [ConfigMap],
    async reconcile(widget, { children }) {
      await children.apply(ConfigMap, { metadata: { name: 'bare' } });
      await children.apply(ConfigMap, { metadata: sibling(widget, 'placed') });
      await children.prune(ConfigMap, [{ metadata: { name: 'bare' } }, { metadata: { name: 'placed' } }]);
      return ready();
    },
  });
  await create('w');
  await reported(api, at('w'));
  expect(proxy.writes.filter(({ verb }) => verb === 'delete')).toEqual([]);
  expect(await api.list(ConfigMap, { namespace: at('w').namespace })).toHaveLength(2);
});

test("an author's condition stands beside the runtime's, and keeps its time while its status holds", async () => {
  let year = 2000;
  const { create, at } = await widgets({
    reconcile({ spec }) {
      const rest = {
        status: 'True',
        reason: 'Done',
        message: spec.text,
        lastTransitionTime: `${++year}-01-01T00:00:00Z`,
      } as const;
      return ready({
        status: {
          conditions: [
            { type: 'Synced', ...rest },
            { type: 'Stalled', ...rest },
          ],
        },
      });
    },
  });
  await create('w', 'first');
  const first = conditionOf(await reported(api, at('w')), 'Synced');
  await edit(Widget, at('w'), { spec: { text: 'second' } });
  const { status } = await reported(api, at('w'));
  expect(status!.conditions).toEqual([
    expect.objectContaining({ type: 'Ready' }),
    { ...first!, message: 'second' },
  ]);
});

test.each([
  ['a status that the server refuses', () => ready({ status: { note: 7 as never } }), /status.note/],
  [
    'a child that its view would never show',
    async (_, { children }) =>
      ready({ message: (await children.apply(ConfigMap, { metadata: { name: 'unseen' } })).metadata.name }),
    /unseen lacks the name or the labels of its view/,
  ],
  [
    "an outside service's failure",
    () => Promise.reject(new TypeError('fetch failed', { cause: new Error('connect ECONNREFUSED') })),
    /^fetch failed: connect ECONNREFUSED$/,
  ],
])('%s is named on the object', async (_, reconcile, message) => {
  const { create, at } = await widgets({
    owns: [view(ConfigMap, { labels: { matchLabels: { app: 'w' } } })],
    reconcile,
  });
  await create('w');
  expect(conditionOf(await reported(api, at('w'), 'Error'), 'Ready')!.message).toMatch(message);
});
