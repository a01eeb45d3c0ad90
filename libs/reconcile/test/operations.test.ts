import { afterAll, afterEach, describe, expect, jest, test } from '@jest/globals';
import {
  ApiError,
  can,
  ConfigMap,
  connect,
  defineController,
  defineKeyedController,
  defineKind,
  Lease,
  messageOf,
  rbacFor,
  ready,
  stalled,
  view,
  type Manager,
} from '@stowage/reconcile';
import { actionsOn, eventually, startCluster, startProxy } from '@stowage/testing';
import type { ObjectControllerOptions } from '../src/controller/object-controller.ts';
import { atRest, gate, harness, read, recordedLog, reported, Widget } from './support.ts';

const cluster = await startCluster({ crds: [Widget], controllerManager: false });
const { api } = cluster;
const { edit, remove } = actionsOn(api);
const { run, cleanUp } = harness(cluster);
afterEach(cleanUp);
afterAll(() => cluster.stop());

const LOOPBACK = '127.0.0.1:0';
const create = (metadata: { namespace: string; name: string }, text = '') =>
  api.create(Widget, { metadata, spec: { text } });
const probe = async ({ ports }: Manager, path: string) => {
  const reply = await fetch(`http://127.0.0.1:${path === '/metrics' ? ports.metrics : ports.probes}${path}`);
  return `${reply.status} ${await reply.text()}`;
};

describe('leader election', () => {
  async function replica(
    namespace: string,
    leaseSeconds: number,
    reconcile: ObjectControllerOptions<Widget>['reconcile'],
  ) {
    return run({
      controllers: [defineController({ for: Widget, access: [can(ConfigMap, ['create'])], reconcile })],
      namespaces: [namespace],
      leaderElection: { name: 'lead', namespace, leaseSeconds },
      metricsAddress: LOOPBACK,
      graceMs: 30_000,
    });
  }
  const signs = (note: string) => () => ready({ status: { note } });
  const leading = ({ manager }: { manager: Manager }) =>
    eventually(async () =>
      expect(await probe(manager, '/metrics')).toMatch(/^leader_election_master_status{name="lead"} 1$/m),
    );

  test('a warm standby does nothing until the leader has finished its work and let go', async () => {
    const namespace = await cluster.namespace();
    const { open, opened } = gate();
    const started: string[] = [];
    const leader = await replica(
      namespace,
      30,
      ({ metadata }) => (started.push(metadata.name), opened.then(signs('leader'))),
    );
    await leading(leader);
    const standby = await replica(namespace, 15, signs('standby'));
    await create(leader.at('running'));
    await eventually(() => started.length === 1);

    const stopped = leader.manager.stop();
    await create(leader.at('late'));
    const polls = () => standby.proxy.requests.filter(({ resource }) => resource === 'leases').length;
    const before = polls();
    await eventually(() => polls() >= before + 2);
    expect(standby.proxy.writes).toEqual([]);

    open();
    await stopped;
    const pollsAtRelease = polls();
    expect(leader.proxy.writes.filter(({ resource }) => resource === 'widgets')).toMatchObject([
      { name: 'running', code: 200 },
    ]);
    expect((await reported(api, leader.at('late'))).status?.note).toBe('standby');
    // Its next look at the lease, and the write that takes it; perhaps one look that was already under way.
    const lease = standby.proxy.requests.filter(({ resource }) => resource === 'leases');
    expect(lease.findIndex(({ isWrite }) => isWrite)).toBeLessThanOrEqual(pollsAtRelease + 1);
    expect(standby.proxy.requests.filter(({ verb }) => verb === 'list')).toHaveLength(1);
  });

  test('a leader that cannot renew starts no write, even if it ignores its signal, and the standby takes over', async () => {
    const namespace = await cluster.namespace();
    const { open, opened } = gate();
    let refusal: string | undefined;
    const leader = await replica(namespace, 3, async (widget, { api: own }) => {
      await opened;
      await own
        .create(ConfigMap, { metadata: { namespace, name: widget.metadata.name } })
        .catch((error) => (refusal = messageOf(error)));
      return ready();
    });
    await leading(leader);
    await create(leader.at('a'));
    await eventually(() => !leader.manager.idle);
    await replica(namespace, 3, signs('standby'));

    leader.proxy.inject({ resource: 'leases' }, 'stall', Infinity);
    await expect(leader.manager.done).rejects.toThrow(`Lost the lease ${namespace}/lead`);
    expect((await reported(api, leader.at('a'))).status?.note).toBe('standby');
    open();
    await eventually(() => expect(refusal).toBeDefined());
    expect(leader.proxy.writes.filter(({ resource }) => resource !== 'leases')).toEqual([]);
  });

  test('a leader that was paused past its deadline starts no write, though nothing has told it yet', async () => {
    const namespace = await cluster.namespace();
    let refusal: string | undefined;
    const leader = await replica(namespace, 3, async (_, { api: own }) => {
      // Blocks the event loop, so that no timer runs between the pause and the write.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2100);
      await own
        .create(ConfigMap, { metadata: { namespace, name: 'a' } })
        .catch((error) => (refusal = messageOf(error)));
      return ready();
    });
    const lost = leader.manager.done.catch(messageOf);
    await create(leader.at('a'));
    expect(await lost).toMatch(/Lost the lease/);
    await eventually(() => expect(refusal).toMatch(/does not hold the lease/));
    expect(await api.get(ConfigMap, leader.at('a'))).toBeUndefined();
  });

  test('a write that is held up on its way dies within the lease', async () => {
    const namespace = await cluster.namespace();
    let tried = false;
    const leader = await replica(namespace, 3, async (_, { api: own }) => {
      if (tried) return ready();
      tried = true;
      await own.create(ConfigMap, { metadata: { namespace, name: 'a' } });
      return ready();
    });
    leader.manager.done.catch(messageOf);
    leader.proxy.inject({ resource: 'configmaps' }, { delayMs: 3000 });
    await create(leader.at('a'));
    const write = await eventually(() => {
      const held = leader.proxy.writes.find(({ resource }) => resource === 'configmaps');
      expect(held?.code).toBeDefined();
      return held!;
    });
    expect(parseInt(write.query.get('timeout')!)).toBeLessThanOrEqual(2000);
    expect(write.code).toBe(504);
    expect(await api.get(ConfigMap, leader.at('a'))).toBeUndefined();
  });

  test('a leader that is paused just as it wins exits, and does not stay on unable to write', async () => {
    const { log } = recordedLog();
    const pausing: typeof log = {
      ...log,
      with: () => pausing,
      info: (message) =>
        message === 'Leading' && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2100),
    };
    const leaderElection = { name: 'paused', namespace: 'default', leaseSeconds: 3 };
    const manager = await cluster.run({ name: 'paused', controllers: [], leaderElection, log: pausing });
    const ending = jest.fn();
    manager.done.catch((error) => ending(messageOf(error)));
    await eventually(() => expect(ending).toHaveBeenCalledWith('Lost the lease default/paused'));
  });

  test('a process that can never lead is unready, and says why', async () => {
    const leaderElection = { name: 'lead', namespace: 'absent' };
    const manager = await cluster.run({
      name: 'x',
      controllers: [],
      leaderElection,
      kubeconfig: cluster.kubeconfig,
    });
    await eventually(() =>
      expect(manager.problems).toEqual(['Cannot update the lease: namespaces "absent" not found']),
    );
    await manager.stop();
  });

  test('a leader gives up as soon as it finds the lease in other hands', async () => {
    const leader = await replica(await cluster.namespace(), 15, signs('leader'));
    await leading(leader);
    await edit(Lease, leader.at('lead'), { spec: { holderIdentity: 'another' } });
    const before = leader.proxy.requests.length;
    await expect(leader.manager.done).rejects.toThrow(/Lost the lease/);
    // At its next look, and not after the four more that its own deadline would allow.
    expect(
      leader.proxy.requests.slice(before).filter(({ verb }) => verb === 'get').length,
    ).toBeLessThanOrEqual(2);
    expect((await read(api, Lease, leader.at('lead'))).spec?.holderIdentity).toBe('another');
  });

  test('a stop that has to abandon work keeps the lease, since a write may be under way', async () => {
    const namespace = await cluster.namespace();
    let signal: AbortSignal | undefined;
    const stuck = defineController({
      for: Widget,
      reconcile: (_, context) => ((signal = context.signal), gate().opened.then(() => ready())),
    });
    const { manager, at } = await run({
      controllers: [stuck],
      namespaces: [namespace],
      leaderElection: { name: 'lead', namespace },
      graceMs: 50,
    });
    await create(at('a'));
    await eventually(() => signal !== undefined);
    await manager.stop();
    expect(signal?.aborted).toBe(true);
    expect((await read(api, Lease, at('lead'))).spec?.holderIdentity).toMatch(/./);
  });
});

describe('what is missing is named, makes the process unready, and heals without a restart', () => {
  const copying = (access = [can(ConfigMap, ['create'])]) =>
    defineController({
      for: Widget,
      access,
      async reconcile({ metadata: { namespace, name } }, { api: own }) {
        await own.create(ConfigMap, { metadata: { namespace, name } });
        return ready();
      },
    });

  test.each([true, false])('a permission to write (its object still there: %s)', async (stays) => {
    const { at, namespace, manager, logged } = await run({
      controllers: [copying([])],
      probeAddress: LOOPBACK,
    });
    expect(await probe(manager, '/readyz')).toBe('200 ok');
    await create(at('a'));
    await reported(api, at('a'), 'Error');
    expect(await probe(manager, '/readyz')).toBe('503 Missing permission to create configmaps');
    expect(await probe(manager, '/healthz')).toBe('200 ok');
    if (!stays) await remove(Widget, at('a'));

    await cluster.accountFor({
      name: `operator-${namespace}`,
      namespaces: [namespace],
      controllers: [copying()],
    });
    await eventually(async () => expect(await probe(manager, '/readyz')).toBe('200 ok'));
    if (stays) await reported(api, at('a'));
    expect(logged.filter(({ level }) => level === 'error')).toMatchObject([
      { message: 'Missing permission to create configmaps' },
    ]);
  });

  test('the permission to create, where an apply needs it', async () => {
    const controller = defineController({
      for: Widget,
      access: [can(ConfigMap, ['get', 'patch'])],
      reconcile: ({ metadata: { namespace, name } }, { api: own }) =>
        own.apply(ConfigMap, { metadata: { namespace, name } }).then(() => ready()),
    });
    const { at, manager } = await run({ controllers: [controller] });
    await create(at('a'));
    await eventually(() => expect(manager.problems).toEqual(['Missing permission to create configmaps']));
  });

  test('but not what one object asks for outside the served namespaces, nor an optional kind', async () => {
    const Maybe = defineKind({ ...Widget, version: 'v1', kind: 'Maybe', plural: 'maybes' });
    const controller = defineController({
      for: Widget,
      watches: [ConfigMap, view(Maybe, { optional: true })],
      async reconcile({ metadata, spec }, { api: own }) {
        await (spec.text
          ? own.get(ConfigMap, { namespace: spec.text, name: 'x' })
          : own.get(Maybe, metadata));
        return ready();
      },
    });
    const { at, manager } = await run({ controllers: [controller] });
    await reported(api, (await create(at('far'), 'kube-system')).metadata, 'Error');
    await reported(api, (await create(at('maybe'))).metadata, 'Error');
    expect(manager.problems).toEqual([]);
  });

  test('a permission to list, and then a CRD', async () => {
    const Late = defineKind({ ...Widget, version: 'v1', kind: 'Late', plural: 'lates' });
    let passes = 0;
    const operator = {
      name: 'late',
      controllers: [defineController({ for: Late, reconcile: () => (passes++, ready()) })],
    };
    const { kubeconfig } = await cluster.accountFor({ ...operator, controllers: [] });
    const manager = await cluster.run({ ...operator, kubeconfig, log: recordedLog().log });
    await eventually(() =>
      expect(manager.problems).toContain('Missing permission to list lates.example.org'),
    );
    await cluster.accountFor(operator);
    await eventually(() =>
      expect(manager.problems.join()).toMatch(/^The cluster does not serve lates.example.org \(v1\)/),
    );

    await cluster.install(Late);
    await api.create(Late, { metadata: { namespace: 'default', name: 'a' }, spec: { text: '' } } as never);
    await atRest(manager);
    await eventually(() => passes > 0);
    await manager.stop();
  });
});

test('a stop does not wait for discovery that gets no answer', async () => {
  const Either = defineKind({ ...Widget, version: ['v2', 'v1'] });
  const proxy = await startProxy(cluster);
  let discoveries = 0;
  // The first such request only checks the connection.
  proxy.inject(({ resource }) => resource === '' && ++discoveries > 1, 'stall', Infinity);
  const controllers = [defineController({ for: Either, reconcile: () => ready() })];
  const manager = await cluster.run({ name: 'x', controllers, kubeconfig: proxy.kubeconfig });
  await eventually(() => discoveries > 1);
  const stopped = jest.fn();
  void manager.stop().then(stopped);
  // Less than the request's own deadline.
  await eventually(() => expect(stopped).toHaveBeenCalled(), { withinMs: 20_000 });
  proxy.close();
});

test('metrics have the names and labels of controller-runtime', async () => {
  const controller = defineController({
    for: Widget,
    reconcile: ({ spec }) => (spec.text ? stalled('Bad', '') : ready()),
  });
  const { at, manager } = await run({ controllers: [controller], metricsAddress: LOOPBACK, concurrency: 3 });
  await reported(api, (await create(at('good'))).metadata);
  await reported(api, (await create(at('bad'), 'bad')).metadata, 'Bad');
  await atRest(manager);

  const lines = (await probe(manager, '/metrics')).split('\n');
  const [own, queue] = ['controller="widget"', 'name="widget",controller="widget"'];
  expect(lines).toEqual(
    expect.arrayContaining([
      `controller_runtime_reconcile_total{${own},result="success"} 1`,
      `controller_runtime_reconcile_total{${own},result="error"} 1`,
      `controller_runtime_reconcile_total{${own},result="requeue_after"} 0`,
      `controller_runtime_reconcile_errors_total{${own}} 1`,
      `controller_runtime_terminal_reconcile_errors_total{${own}} 1`,
      `controller_runtime_reconcile_panics_total{${own}} 0`,
      `controller_runtime_reconcile_timeouts_total{${own}} 0`,
      `controller_runtime_reconcile_time_seconds_count{${own}} 2`,
      `controller_runtime_max_concurrent_reconciles{${own}} 3`,
      `controller_runtime_active_workers{${own}} 0`,
      `workqueue_depth{${queue},priority="0"} 0`,
      `workqueue_adds_total{${queue}} 2`,
      `workqueue_retries_total{${queue}} 0`,
      `workqueue_queue_duration_seconds_count{${queue}} 2`,
      `workqueue_work_duration_seconds_count{${queue}} 2`,
      `workqueue_unfinished_work_seconds{${queue}} 0`,
      `workqueue_longest_running_processor_seconds{${queue}} 0`,
      expect.stringMatching(/^rest_client_requests_total{code="200",method="PATCH",host="127.0.0.1:\d+"} 2$/),
      expect.stringMatching(/^process_resident_memory_bytes \d+$/),
    ]),
  );
});

test('derived permissions are no wider than what is declared', () => {
  const controllers = [defineController({ for: Widget, owns: [ConfigMap], reconcile: () => ready() })];
  const roles = rbacFor({
    name: 'x',
    controllers,
    namespaces: ['team'],
    leaderElection: { name: 'lead', namespace: 'ops' },
  });
  const summary = (
    roles as { kind: string; metadata: { namespace: string }; rules: Record<string, string[]>[] }[]
  ).flatMap(({ kind, metadata, rules }) =>
    rules.map((rule) =>
      [kind, metadata.namespace, rule['resources'], rule['resourceNames'] ?? [], rule['verbs']]
        .flat()
        .join(' '),
    ),
  );
  expect(summary).toEqual([
    'Role ops leases create',
    'Role ops leases lead get patch',
    'Role team configmaps create delete get list patch watch',
    'Role team events create get',
    'Role team widgets get list watch',
    'Role team widgets/status patch',
  ]);
});

test('a trigger wakes keys that have no object until the stop, and a gauge follows the cache', async () => {
  const ran: string[] = [];
  let stopped: AbortSignal | undefined;
  const controller = defineKeyedController({
    name: 'outside',
    keys: [],
    watches: [Widget],
    triggers: [
      (wake, signal) => {
        stopped = signal;
        wake('ghost', 'a test');
      },
    ],
    gauges: [
      {
        name: 'widget_text_length',
        help: 'Length',
        labels: ['widget'],
        collect: (cache) =>
          cache
            .list(Widget)
            .map(({ metadata, spec }) => ({ labels: [metadata.name], value: spec.text.length })),
      },
    ],
    reconcile: (key) => (ran.push(key), ready()),
  });
  const { at, manager } = await run({ controllers: [controller], metricsAddress: LOOPBACK });
  await create(at('w'), 'four');
  await eventually(async () =>
    expect(await probe(manager, '/metrics')).toContain('widget_text_length{widget="w"} 4'),
  );
  await remove(Widget, at('w'));
  await eventually(async () => expect(await probe(manager, '/metrics')).not.toContain('widget="w"'));
  expect([ran, stopped?.aborted]).toEqual([['ghost'], false]);
  await manager.stop();
  expect(stopped?.aborted).toBe(true);
});

test('a raw read has a limit, and gives the credentials only to a peer that it can trust', async () => {
  const { server: origin, certificateAuthority: caFile } = cluster.admin;
  expect(await api.read('/api', { from: { origin } })).toMatchObject({ kind: 'APIVersions' });
  await expect(api.read('/api', { maxBytes: 10 })).rejects.toThrow('longer than 10 bytes');
  await expect(api.read('/api', { from: { origin: origin.replace('https', 'http') } })).rejects.toThrow(
    'HTTPS',
  );

  // This kubeconfig names no authority.
  const proxy = await startProxy(cluster);
  proxy.close();
  const unsure = connect({ kubeconfig: proxy.kubeconfig });
  await expect(unsure.read('/healthz', { from: { origin } })).rejects.toThrow(/certificate/);
  for (const trust of [{ caFile }, { insecure: true }])
    await expect(unsure.read('/absent', { from: { origin, ...trust } })).rejects.toBeInstanceOf(ApiError);
});
