import { afterAll, afterEach, describe, expect, test } from '@jest/globals';
import {
  can,
  conditionOf,
  ConfigMap,
  defineController,
  Event,
  ready,
  view,
  type Ref,
} from '@stowage/reconcile';
import { actionsOn, eventually, startCluster, type FaultProxy } from '@stowage/testing';
import { harness, reported, Widget } from './support.ts';

const cluster = await startCluster({ crds: [Widget], controllerManager: false });
const { api } = cluster;
const { edit, remove } = actionsOn(api);
const { run, cleanUp } = harness(cluster);
afterEach(cleanUp);
afterAll(() => cluster.stop());

const create = (metadata: Ref, text = '', count = 0) =>
  api.create(Widget, { metadata, spec: { text, count } });
const seen = (proxy: FaultProxy, resource: string) =>
  proxy.requests.filter((request) => request.resource === resource);

describe('requests in flight', () => {
  /** Each Widget asks for `count` ConfigMaps at once, none of which is ever answered. */
  async function greedy() {
    const namespace = await cluster.namespace();
    const controller = defineController({
      for: Widget,
      access: [can(ConfigMap, ['get'])],
      async reconcile({ metadata: { name }, spec: { count = 0, text } }, { api: own }) {
        const reads = Array.from({ length: count }, () => own.get(ConfigMap, { namespace, name }));
        await Promise.all([...reads, text && Promise.reject(new Error(text))]);
        return ready();
      },
    });
    const leaderElection = { name: 'lead', namespace };
    const running = await run({ controllers: [controller], namespaces: [namespace], leaderElection });
    running.proxy.inject({ resource: 'configmaps' }, 'stall', Infinity);
    return running;
  }

  test('a key with 1,000 has 8 of them, and delays no other key', async () => {
    const { at, proxy } = await greedy();
    await create(at('busy'), '', 1000);
    await eventually(() => seen(proxy, 'configmaps').length > 0);
    await reported(api, (await create(at('modest'))).metadata);
    expect(seen(proxy, 'configmaps').length).toBe(8);
  });

  test('a key whose passes fail and leave requests behind gets no more', async () => {
    const { at, proxy } = await greedy();
    await create(at('busy'), 'failed', 7);
    await eventually(() => seen(proxy, 'configmaps').length >= 8);
    await reported(api, (await create(at('modest'))).metadata);
    expect(seen(proxy, 'configmaps').length).toBe(8);
  });

  test('all keys together have 64, and the lease is renewed meanwhile', async () => {
    const { at, proxy } = await greedy();
    for (let i = 0; i < 12; i++) await create(at(`busy-${i}`), '', 20);
    await eventually(() => seen(proxy, 'configmaps').length >= 64);
    const renewals = () =>
      seen(proxy, 'leases').filter(({ isWrite, code }) => isWrite && code === 200).length;
    const before = renewals();
    await eventually(() => renewals() > before);
    expect(seen(proxy, 'configmaps').length).toBe(64);
  });
});

describe('a fight with another writer', () => {
  async function copying() {
    const controller = defineController({
      for: Widget,
      owns: [ConfigMap],
      async reconcile({ metadata: { namespace, name }, spec }, { children }) {
        await children.apply(ConfigMap, { metadata: { namespace, name }, data: { text: spec.text } });
        return ready();
      },
    });
    const running = await run({ controllers: [controller] });
    await reported(api, (await create(running.at('a'), 'ours')).metadata);
    const holds = (text: string) =>
      eventually(async () => expect((await api.get(ConfigMap, running.at('a')))?.data).toEqual({ text }));
    const ref = running.at('a');
    /** Undoes each write until the Widget says so. */
    const fight = (undo: (ref: Ref) => Promise<unknown>) =>
      eventually(async () => {
        if ((await api.get(ConfigMap, ref))?.data?.['text'] === 'ours') await undo(ref);
        const condition = conditionOf(await api.get(Widget, ref), 'Ready');
        expect(condition?.reason).toBe('Contested');
        return condition?.message;
      });
    return { ...running, ref, holds, fight };
  }
  const change = (ref: Ref) => edit(ConfigMap, ref, { data: { text: 'theirs' } });

  test.each([
    ['changing data.text of', change],
    ['deleting', (ref: Ref) => remove(ConfigMap, ref)],
  ])('that keeps %s a child is reported, and ends when the other gives up', async (deed, undo) => {
    const { ref, namespace, holds, fight } = await copying();
    expect(await fight(undo)).toBe(
      `Another writer keeps ${deed} ConfigMap ${namespace}/a, so this controller backs off`,
    );
    await holds('ours');
    await reported(api, ref);
  });

  test('is an Event on the object, and a new spec ends it', async () => {
    const { ref, namespace, holds, fight, logged } = await copying();
    await fight(change);
    await eventually(async () =>
      expect(await api.list(Event, { namespace })).toContainEqual(
        expect.objectContaining({ reason: 'Contested', regarding: expect.objectContaining(ref) }),
      ),
    );
    await edit(Widget, ref, { spec: { text: 'new' } });
    await reported(api, ref);
    logged.length = 0;
    await change(ref).then(() => holds('new'));
    expect(logged.filter(({ reason }) => reason === 'Contested')).toEqual([]);
  });

  test('is not seen in a patch that changes nothing, on an object that others keep busy', async () => {
    const Metadata = view(ConfigMap, { metadataOnly: true });
    const controller = defineController({
      for: Widget,
      watches: [Metadata],
      access: [can(ConfigMap, ['patch'])],
      async reconcile({ metadata }, { cache, api: own }) {
        const object = cache.get(Metadata, metadata)!;
        await own.patch(ConfigMap, object, { data: { text: 'ours' } });
        return ready({ status: { note: object.metadata.labels?.['round'] } });
      },
    });
    const { at, logged } = await run({ controllers: [controller] });
    await api.create(ConfigMap, { metadata: at('a') });
    await create(at('a'));
    for (let round = 0; round < 15; round++) {
      await edit(ConfigMap, at('a'), { metadata: { labels: { round: `${round}` } } });
      await eventually(async () => (await api.get(Widget, at('a')))?.status?.note === `${round}`);
    }
    expect(logged.filter(({ reason }) => reason === 'Contested')).toEqual([]);
  });

  test('is not seen in a spec that goes back and forth', async () => {
    const { ref, holds, logged } = await copying();
    for (let round = 0; round < 25; round++) {
      const text = round % 2 ? 'even' : 'odd';
      await edit(Widget, ref, { spec: { text } }).then(() => holds(text));
    }
    expect(logged.filter(({ reason }) => reason === 'Contested')).toEqual([]);
  });
});
