import { afterAll, afterEach, describe, expect, test } from '@jest/globals';
import {
  can,
  ConfigMap,
  CustomResourceDefinition,
  defineKeyedController,
  defineKind,
  indexBy,
  keyOf,
  ready,
  refOf,
  ServiceAccount,
  view,
  type KubeObject,
  type Source,
} from '@stowage/reconcile';
import { actionsOn, eventually, startCluster } from '@stowage/testing';
import { cp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { atRest, harness, read, Widget } from './support.ts';

const cluster = await startCluster({ crds: [Widget], controllerManager: false });
const { api } = cluster;
const { edit, remove } = actionsOn(api);
const { run, cleanUp } = harness(cluster);
afterEach(cleanUp);
afterAll(() => cluster.stop());

/** A controller that notes what the cache holds under each key, each time that the key runs. */
function mirror<T extends KubeObject>(source: Source<T>, name = 'mirror') {
  const runs: [string, T | undefined][] = [];
  const controller = defineKeyedController({
    name,
    keys: [indexBy(source, ({ metadata }) => keyOf(metadata))],
    reconcile(key, { cache }) {
      runs.push([refOf(key).name, cache.get(source, refOf(key))]);
      return ready();
    },
  });
  const seen = () =>
    Object.fromEntries([...new Map(runs)].filter(([, object]) => object)) as Record<string, T>;
  const shows = (...names: string[]) => eventually(() => expect(Object.keys(seen()).sort()).toEqual(names));
  return { controller, runs, seen, shows };
}

const widget = (metadata: { namespace: string; name: string; labels?: Record<string, string> }) =>
  api.create(Widget, { metadata, spec: { text: 'first' } });

describe('a watch', () => {
  test('lists again after a 410, and reports what vanished or came back with a new UID', async () => {
    const { controller, shows, seen } = mirror(Widget);
    const { at, proxy, logged } = await run({ controllers: [controller] });
    for (const name of ['kept', 'reborn', 'vanished']) await widget(at(name));
    await shows('kept', 'reborn', 'vanished');

    const resume = proxy.stallWatches();
    await remove(Widget, at('vanished'));
    await remove(Widget, at('reborn'));
    const reborn = await widget(at('reborn'));
    proxy.expireWatches();
    resume();

    await shows('kept', 'reborn');
    await eventually(() => expect(seen()['reborn']?.metadata.uid).toBe(reborn.metadata.uid));
    const causes = logged.flatMap((entry) => entry['causes'] ?? []);
    expect(causes).toContain(`Widget ${keyOf(at('reborn'))} deleted`);
  });

  test('resumes without a list when the server ends or throttles it', async () => {
    const { controller, shows } = mirror(Widget);
    const { at, proxy } = await run({ controllers: [controller], watchMs: 4000 });
    await eventually(() => proxy.requests.some(({ verb }) => verb === 'watch'));
    proxy.inject({ verb: 'watch' }, { status: 429 }, 1);
    await eventually(() => proxy.requests.filter(({ verb }) => verb === 'watch').length >= 2);
    await widget(at('a'));
    await shows('a');
    expect(proxy.requests.filter(({ verb }) => verb === 'list')).toHaveLength(1);
  });

  test('notices a connection that died in silence', async () => {
    const { controller, shows } = mirror(Widget);
    const { at, proxy } = await run({ controllers: [controller], watchMs: 1000 });
    // Every watch stays open and silent, so only a new list can bring the news.
    proxy.stallWatches();
    await widget(at('a'));
    await shows('a');
  });

  test('is asked to end soon enough that a dead one is noticed within a minute', async () => {
    const { proxy } = await run({ controllers: [mirror(Widget).controller] });
    const watch = await eventually(() => proxy.requests.find(({ verb }) => verb === 'watch')!.query);
    expect(Number(watch.get('timeoutSeconds'))).toBeGreaterThanOrEqual(40);
    expect(Number(watch.get('timeoutSeconds'))).toBeLessThanOrEqual(50);
  });

  test.each([410, 500])('backs off when every attempt gets a %i at once', async (status) => {
    const { controller, shows } = mirror(Widget);
    const { at, proxy } = await run({ controllers: [controller] });
    await eventually(() => proxy.requests.some(({ verb, code }) => verb === 'watch' && code === 200));
    const times: number[] = [];
    proxy.inject(({ verb }) => verb === 'watch' && times.push(performance.now()) > 0, { status }, 4);
    proxy.expireWatches();
    await eventually(() => times.length === 4);
    // Lower bounds only, which load cannot break: 100, 200 and 400 ms, less the jitter.
    expect(times[3]! - times[0]!).toBeGreaterThan(500);
    await widget(at('a'));
    await shows('a');
  });

  test('picks up a rotated token as soon as the old one is refused', async () => {
    const namespace = await cluster.namespace();
    const { controller, shows } = mirror(Widget);
    const operator = { name: 'rotating', controllers: [controller], namespaces: [namespace], watchMs: 1000 };
    const first = await cluster.accountFor(operator);
    const tokenFile = join(cluster.folder, 'rotating-token');
    const config = JSON.parse(await readFile(first.kubeconfig, 'utf8'));
    config.users[0].user = { tokenFile };
    await writeFile(first.kubeconfig, JSON.stringify(config));
    await writeFile(tokenFile, `${first.token}\n`);
    const manager = await cluster.run({
      ...operator,
      kubeconfig: first.kubeconfig,
      metricsAddress: '127.0.0.1:0',
    });
    await atRest(manager);

    // A token dies with its account's UID.
    await remove(ServiceAccount, { namespace: 'default', name: 'rotating' });
    await writeFile(tokenFile, (await cluster.accountFor(operator)).token);
    const metrics = async () => (await fetch(`http://127.0.0.1:${manager.ports.metrics}/metrics`)).text();
    await eventually(async () => expect(await metrics()).toMatch(/code="401"/));
    await widget({ namespace, name: 'a' });
    await shows('a');
    expect(await metrics()).toMatch(/code="401".* 1$/m);
    await manager.stop();
  });

  test('outlasts a restart of the API server, and then a restore of etcd', async () => {
    const namespace = await cluster.namespace();
    const at = (name: string) => ({ namespace, name });
    const { controller, shows, seen } = mirror(Widget);
    const manager = await cluster.run({
      name: 'restored',
      controllers: [controller],
      namespaces: [namespace],
    });
    await widget(at('old'));
    await shows('old');

    const backup = join(cluster.folder, 'backup');
    await cluster.restart((etcd) => cp(etcd, backup, { recursive: true }));
    await eventually(() => widget(at('lost')));
    // The watch must be far ahead of the restored history.
    for (let i = 0; i < 100; i++) await edit(Widget, at('old'), { spec: { text: `lost edit ${i}` } });
    await shows('lost', 'old');
    await eventually(() => expect(seen()['old']?.spec.text).toBe('lost edit 99'));

    await cluster.restart(async (etcd) => {
      await rm(etcd, { recursive: true });
      await rename(backup, etcd);
    });
    await eventually(() => widget(at('new')));
    await shows('new', 'old');
    await eventually(() => expect(seen()['old']?.spec.text).toBe('first'));
    await manager.stop();
  });
});

describe('a cache', () => {
  test('holds only its namespaces, labels and fields, and drops what stops matching', async () => {
    const [one, two, outside] = [
      await cluster.namespace(),
      await cluster.namespace(),
      await cluster.namespace(),
    ];
    const labels = { tier: 'gold' };
    const gold = mirror(view(Widget, { labels: { matchLabels: labels } }), 'gold');
    const named = mirror(view(Widget, { name: 'plain' }), 'named');
    await widget({ namespace: outside, name: 'outside', labels });
    await widget({ namespace: one, name: 'plain' });
    await widget({ namespace: one, name: 'one', labels });
    await widget({ namespace: two, name: 'two', labels });
    await run({ controllers: [gold.controller, named.controller], namespaces: [one, two] });
    await gold.shows('one', 'two');
    await named.shows('plain');

    await edit(Widget, { namespace: one, name: 'one' }, { metadata: { labels: null } });
    await gold.shows('two');
  });

  test('keeps only the metadata or a projection, whose dropped fields wake nobody', async () => {
    const bare = mirror(view(Widget, { metadataOnly: true }), 'bare');
    const counts = mirror(
      view(Widget, {
        project: ({ metadata, spec }) => ({
          metadata: { ...metadata, generation: undefined },
          count: spec.count,
        }),
      }),
    );
    const { at } = await run({ controllers: [bare.controller, counts.controller] });
    await widget(at('a'));
    await counts.shows('a');
    await edit(Widget, at('a'), { spec: { text: 'of no interest' } });
    await widget(at('b'));
    await counts.shows('a', 'b');
    await edit(Widget, at('a'), { spec: { count: 2 } });

    await eventually(() => expect(counts.seen()['a']?.count).toBe(2));
    expect(counts.runs.map(([name]) => name)).toEqual(['a', 'b', 'a']);
    expect(counts.seen()['a']).not.toHaveProperty('spec');
    expect(Object.keys(bare.seen()['a']!)).toEqual(['metadata']);
    expect(Object.isFrozen(bare.seen()['a']?.metadata)).toBe(true);
  });

  test('is shared by the controllers of a process', async () => {
    const [first, second] = [mirror(Widget, 'first'), mirror(Widget, 'second')];
    const { at, proxy } = await run({ controllers: [first.controller, second.controller] });
    await widget(at('a'));
    await Promise.all([first.shows('a'), second.shows('a')]);
    expect(proxy.requests.filter(({ resource }) => resource === 'widgets').map(({ verb }) => verb)).toEqual([
      'list',
      'watch',
    ]);
  });

  test('is not harmed by an object that its projection or index cannot digest', async () => {
    const picky = view(ConfigMap, { project: ({ metadata, data }) => ({ metadata, text: data!['text'] }) });
    const byLength = indexBy(picky, ({ text }) => String(text!.length));
    const keys: string[] = [];
    const controller = defineKeyedController({
      name: 'picky',
      keys: [byLength],
      reconcile: (key) => (keys.push(key), ready()),
    });
    const { at, logged } = await run({ controllers: [controller] });
    await api.create(ConfigMap, { metadata: at('no-data') });
    await api.create(ConfigMap, { metadata: at('no-text'), data: { other: '' } });
    await api.create(ConfigMap, { metadata: at('fine'), data: { text: 'four' } });
    await eventually(() => expect(keys).toEqual(['4']));
    const culprits = logged.filter(({ level }) => level === 'warn').map(({ key }) => key);
    expect(new Set(culprits)).toEqual(new Set([keyOf(at('no-data')), keyOf(at('no-text'))]));
  });

  test('follows an optional kind as its CRD comes and goes, without polling or turning unready', async () => {
    const Gadget = defineKind({ ...Widget, version: 'v1', kind: 'Gadget', plural: 'gadgets' });
    const Gadgets = view(Gadget, { optional: true });
    let state: unknown;
    const controller = defineKeyedController({
      name: 'optional',
      keys: [indexBy(Widget, () => 'all')],
      watches: [Gadgets],
      access: [can(Gadget, ['get'])],
      reconcile: (_, { cache }) => ((state = [cache.isServed(Gadgets), cache.list(Gadgets).length]), ready()),
    });
    const { at, proxy, manager, logged } = await run({ controllers: [controller] });
    await widget(at('a'));
    await eventually(() => expect(state).toEqual([false, 0]));
    await new Promise((resolve) => setTimeout(resolve, 500));
    expect(proxy.requests.filter(({ resource }) => resource === 'gadgets')).toHaveLength(1);

    await cluster.install(Gadget);
    await api.create(Gadget, { metadata: at('g'), spec: { text: '' } });
    await eventually(() => expect(state).toEqual([true, 1]));

    await eventually(async () =>
      api.delete(
        CustomResourceDefinition,
        await read(api, CustomResourceDefinition, { name: 'gadgets.example.org' }),
      ),
    );
    await eventually(() => expect(state).toEqual([false, 0]));
    expect(manager.problems).toEqual([]);
    expect(logged.filter(({ level }) => level === 'error')).toEqual([]);
  });
});
