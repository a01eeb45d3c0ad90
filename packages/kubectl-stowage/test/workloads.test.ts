// Many claims at once: a pod's, a StatefulSet's, and all of a class.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { finishCopy, halfCopied, patiently, startWorkload } from '@stowage/claims/test/kubelet.ts';
import { addNode } from '@stowage/claims/test/pod-kubelet.ts';
import { ConfigMap, PersistentVolume, PersistentVolumeClaim, Pod, StatefulSet } from '@stowage/reconcile';
import { setTimeout as sleep } from 'node:timers/promises';
import { result, startMoves } from './moves.ts';
import { setManifest, settled, templatesIn } from './sets.ts';

const { cluster, shop, addClass, edit } = await startMoves();
afterAll(() => cluster.stop());
const { api } = cluster;
await addClass('fast');
await addClass('fixed');
await addClass('on-node', { topology: 'node' }, { volumeBindingMode: 'WaitForFirstConsumer' });
await addClass('slow-on-node', { topology: 'node' }, { volumeBindingMode: 'WaitForFirstConsumer' });

const says = (command, text: string) => patiently(() => expect(command.output()).toContain(text));
const openMoves = async (namespace: string) =>
  (
    await api.list(PersistentVolume, {
      labels: { matchExpressions: [{ key: 'stowage.dev/migrating', operator: 'Exists' }] },
    })
  ).filter(({ metadata }) => metadata.annotations!['stowage.dev/migration']!.includes(`"${namespace}"`));
const nodeOf = ({ spec }: PersistentVolume) =>
  spec!.nodeAffinity!.required!.nodeSelectorTerms[0]!.matchExpressions![0]!.values![0];

describe('--all', () => {
  test.concurrent(
    'plans each claim, moves those that it can, and carries on when it is run again',
    async () => {
      const { namespace, add, run, json, state } = await shop();
      const labels = { app: 'x' };
      for (const name of ['a', 'b', 'data']) await add(name, {}, { labels });
      await add('held', {}, { labels, finalizers: ['example.org/hold'] });
      await add('of-another-class', { storageClassName: 'fixed' }, { labels });
      await add('unlabelled');
      await add('of-a-nuxeo', {}, { annotations: { 'stowage.dev/owner': 'Nuxeo.appzygy.net/shop/archive' } });
      expect(await run('migrate', '--all', '--to-class=fast', '--dry-run')).toEqual(
        result(1, /of-a-nuxeo .*Refused: it belongs to Nuxeo/),
      );
      const web = await startWorkload(api, namespace, { isReady: false });
      const all = ['migrate', '--all', '--from-class=local', '--to-class=fast', '-l', 'app=x'];

      expect(await json(...all, '--dry-run')).toMatchObject({
        status: 1,
        claims: [
          { namespace, claim: 'a', size: '1Gi', outcome: 'Planned', live: true, workloads: [] },
          { claim: 'b', outcome: 'Planned' },
          {
            claim: 'data',
            outcome: 'Refused',
            reason: 'it is in use by pod web. Pass --evict',
            workloads: ['Shop shop'],
          },
          { claim: 'held', outcome: 'Refused', reason: expect.stringContaining('example.org/hold') },
        ],
      });
      expect(await run(...all)).toEqual(result(2, /Pass --yes/));
      expect(await openMoves(namespace)).toEqual([]);

      const { status, output } = await run(...all, '--yes', '--parallel=1');
      expect({ status, output }).toEqual(
        result(1, /2 claims moved, 2 not:[^]*2 of 4 claims are not where asked/),
      );
      expect(output.match(/(?<=\/)[ab](?=: )/g)!.join('')).toMatch(/^a+b+$/);
      expect(await api.get(Pod, web.metadata)).toBeDefined();
      await edit(
        PersistentVolumeClaim,
        { metadata: { namespace, name: 'held' } },
        { metadata: { labels: null } },
      );
      expect(await json(...all, '--yes', '--evict')).toMatchObject({
        status: 0,
        claims: [{ claim: 'data', outcome: 'Moved' }],
      });
      expect(await state('a', 'b', 'data', 'held', 'unlabelled')).toEqual([
        'fast:a',
        'fast:b',
        'fast:data',
        'local:held',
        'local:unlabelled',
      ]);
    },
  );

  test.concurrent('gives up a claim that waits too long, and takes interrupted ones back', async () => {
    const { add, run, start, claim } = await shop();
    const a = await add('a');
    await addClass('orphaned', {}, { provisioner: 'example.org/none' });
    await addClass('slowly');
    const command = start('migrate', '--all', '--to-class=slowly', '--yes');
    await halfCopied(api, a);
    await command.stop('SIGINT');
    expect(await run('migrate', '--all', '--to-class=fast', '--yes')).toEqual(
      result(1, /Refused: The claim is already being moved/),
    );
    expect(await run('migrate', '--all', '--abort')).toEqual(result(0, /0 claims moved, 1 taken back\./));

    const waiting = start('migrate', '--all', '--to-class=orphaned', '--timeout=1s', '--yes');
    await says(
      waiting,
      'Going back, since it has waited for 1s (it waits for a volume from example.org/none)',
    );
    await waiting.stop('SIGKILL');
    expect((await claim('a')).metadata).toEqual(a.metadata);
  });

  test.concurrent(
    'names a missing permission, and a namespace that admits no copy, before any write',
    async () => {
      const { namespace, add, run } = await shop();
      await add('a');
      const user = `--user=reader-${namespace}`;
      await cluster.kubectl('create', 'clusterrole', namespace, '--verb=get,list,create', '--resource=*.*');
      await cluster.kubectl('create', 'clusterrolebinding', namespace, `--clusterrole=${namespace}`, user);
      const asUser = user.replace('--user', '--as');
      await patiently(() => cluster.kubectl('auth', 'can-i', 'list', 'pvc', asUser));
      const all = ['migrate', '--all', '--to-class=fast', '--yes'];
      expect(await run(...all, asUser)).toEqual(
        result(
          1,
          /Refused: you may not patch persistentvolumes, patch persistentvolumeclaims, delete persistentvolumeclaims/,
        ),
      );
      await cluster.kubectl('label', 'namespace', namespace, 'pod-security.kubernetes.io/enforce=restricted');
      await patiently(async () =>
        expect(await run(...all, '--dry-run')).toEqual(result(1, /Refused: .*PodSecurity.*--copy-namespace/)),
      );
      expect(await openMoves(namespace)).toEqual([]);
    },
  );
});

test('growth that the storage refuses gives its reason, and a smaller size then works', async () => {
  const { add, run } = await shop();
  await addClass('capped', { maxSize: '3Gi' }, { allowVolumeExpansion: true });
  await add('data', { storageClassName: 'capped' });
  expect(await run('grow', 'data', '--size=5Gi', '--yes')).toEqual(result(1, /the storage refuses: .*3Gi/));
  expect(await run('grow', 'data', '--size=2Gi', '--yes')).toEqual(result(0, /has grown to 2Gi/));
});

describe('a StatefulSet', () => {
  async function withSet(options = {}) {
    const site = await shop();
    await cluster.apply([setManifest(site.namespace, options)]);
    const before = await settled(api, site.namespace);
    const ref = { namespace: site.namespace, name: 'db' };
    return { ...site, ...before, ref, templates: () => templatesIn(api, site.namespace) };
  }

  test.concurrent(
    'grows in place, around the same pods and revision, and still deletes its claims',
    async () => {
      const { namespace, ref, set, pods, run, claim, templates } = await withSet({
        templates: ['data', 'wal'],
        replicas: 3,
      });
      await edit(StatefulSet, set, { spec: { replicas: 2 } });
      await settled(api, namespace);
      const grow = ['grow', 'statefulsets.apps/db', '--template=data', '--size=2048Mi', '--yes'];
      expect(await run(...grow)).toEqual(
        result(0, /data-db-2 has grown[^]*now has 2048Mi in its claim template data/),
      );

      const now = (await api.get(StatefulSet, ref))!;
      expect(await templates()).toEqual(['data:local:2Gi', 'wal:local:1Gi']);
      expect([now.metadata.annotations ?? {}, now.status!.updateRevision]).toEqual([
        {},
        set.status!.updateRevision,
      ]);
      expect((await api.list(Pod, { namespace })).map(({ metadata }) => metadata.uid)).toEqual(
        pods.slice(0, 2).map(({ metadata }) => metadata.uid),
      );
      expect(
        await Promise.all(
          ['data-db-2', 'wal-db-0'].map(async (name) => (await claim(name)).status!.capacity),
        ),
      ).toEqual([{ storage: '2Gi' }, { storage: '1Gi' }]);
      expect(await run(...grow)).toEqual(result(0, /^CLAIM.*\n(.*Large enough\n){3}$/));

      // Its first manager still owns its fields, so a change of them is no conflict.
      const { spec, ...manifest } = setManifest(namespace, { templates: ['data', 'wal'], replicas: 1 });
      spec.volumeClaimTemplates[0]!.spec.resources = { requests: { storage: '2Gi' } };
      const managers = now.metadata.managedFields!.filter(({ fieldsV1 }) =>
        JSON.stringify(fieldsV1).includes('f:volumeClaimTemplates'),
      );
      expect(managers.map(({ manager }) => manager)).toEqual(['kubectl']);
      await cluster.apply([{ ...manifest, spec }]);
      await cluster.kubectl('delete', 'sts', 'db', '-n', namespace);
      await patiently(async () => expect(await api.list(PersistentVolumeClaim, { namespace })).toEqual([]));
    },
  );

  test.concurrent('that cannot grow is told the move that can, which changes its template last', async () => {
    const { namespace, run, fill, state, templates, claim } = await withSet({
      spec: { storageClassName: 'fixed' },
    });
    for (const name of ['data-db-0', 'data-db-1']) await fill(name);
    const refused = await run('grow', 'sts/db', '--size=2Gi', '--yes');
    expect(refused).toEqual(result(1, /Refused: class fixed does not allow expansion/));
    expect(await templates()).toEqual(['data:fixed:1Gi']);

    const words = /kubectl stowage (migrate .*)/.exec(refused.output)![1]!.split(' ');
    expect(await run(...words, '--to-class=fast', '--yes')).toEqual(
      result(0, /data-db-1: Claim[^]*data-db-0: Claim[^]*now has 2Gi and class fast/),
    );
    expect([await templates(), await state('data-db-0', 'data-db-1')]).toEqual([
      ['data:fast:2Gi'],
      ['fast:data-db-0', 'fast:data-db-1'],
    ]);
    const { metadata } = (await api.get(StatefulSet, { namespace, name: 'db' }))!;
    expect((await claim('data-db-0')).metadata.ownerReferences).toMatchObject([{ uid: metadata.uid }]);
  });

  test.concurrent('keeps its template while a claim lags, and a rollout is half done', async () => {
    const { namespace, set, json, templates } = await withSet({ replicas: 1 });
    await edit(
      PersistentVolumeClaim,
      { metadata: { namespace, name: 'data-db-0' } },
      { metadata: { finalizers: ['example.org/hold'] } },
    );
    const move = ['migrate', '--all', '--from-class=local', '--to-class=fast', '--yes'];
    const refusal = (text: string) => ({
      status: 1,
      statefulSets: [{ outcome: 'Refused', reason: expect.stringContaining(text) }],
    });
    expect(await json(...move)).toMatchObject(refusal('claim data-db-0'));

    const template = { spec: { containers: [{ name: 'db', image: 'next' }] } };
    await edit(StatefulSet, set, { spec: { template, updateStrategy: { rollingUpdate: { partition: 1 } } } });
    await settled(api, namespace);
    expect(await json(...move)).toMatchObject(refusal('its rollout is not complete'));
    expect(await templates()).toEqual(['data:local:1Gi']);
  });

  test.concurrent('that an operator controls is never created again, and its owner is named', async () => {
    const ownerReferences = [
      { apiVersion: 'example.org/v1', kind: 'Database', name: 'main', uid: 'main', controller: true },
    ];
    const { ref, set, run, claim } = await withSet({ replicas: 1, metadata: { ownerReferences } });
    expect(await run('grow', 'sts/db', '--size=2Gi', '--yes')).toEqual(
      result(0, /belongs to Database main, and is left as it is[^]*has grown/),
    );
    expect([
      (await api.get(StatefulSet, ref))!.metadata.uid,
      (await claim('data-db-0')).status!.capacity,
    ]).toEqual([set.metadata.uid, { storage: '2Gi' }]);
  });

  test.concurrent.each([
    [2, /stowage-recreate-db is damaged, or from a later release/],
    [1, /its revision is gone too/],
  ])('is not created from a planted record of version %d', async (version, message) => {
    const { namespace, run } = await shop();
    const state = { version, uid: 'gone', revision: 'db-1', managers: [], claims: [], deleting: true };
    const data = {
      'statefulset.json': JSON.stringify(setManifest(namespace)),
      'state.json': JSON.stringify(state),
    };
    const metadata = { namespace, name: 'stowage-recreate-db', labels: { 'stowage.dev/recreating': 'true' } };
    await api.create(ConfigMap, { metadata, data });
    expect(await run('grow', 'sts/db', '--size=2Gi', '--yes')).toEqual(result(1, message));
    expect(await api.list(StatefulSet, { namespace })).toEqual([]);
  });
});

// Last, since the other classes' volumes name no node, which a move allows only in a cluster of one.
describe("a pod's claims", () => {
  beforeAll(() => Promise.all(['node-b', 'node-c'].map((name) => addNode(cluster, name))));

  /** A pod on node-a with the local volumes `data` and `wal`. Nothing makes it again. */
  async function podWithTwo(storageClassName = 'on-node') {
    const site = await shop();
    const annotations = { 'volume.kubernetes.io/selected-node': 'node-a' };
    const data = await site.add('data', { storageClassName: 'on-node' }, { annotations });
    const wal = await site.add('wal', { storageClassName }, { annotations });
    const web = await startWorkload(api, site.namespace, { claims: ['data', 'wal'], isReady: false });
    return { ...site, data, wal, web };
  }
  const EMPTY = ['migrate', '--all', '--from-node=node-a', '--evict', '--yes'];

  test.concurrent(
    'leave a node for the same other one, and are both locked before the one eviction',
    async () => {
      const { run, state, volumeOf } = await podWithTwo();
      expect(await run('migrate', 'data', '--to-node=node-b', '--dry-run')).toEqual(
        result(1, /its other volume pvc-/),
      );
      const { status, output } = await run(...EMPTY);
      expect({ status, output }).toEqual(
        result(0, /data +1Gi +Shop shop +Move, live, with wal[^]*2 claims moved\./),
      );
      expect(output.match(/Locked|Evicted|committed/g)).toEqual([
        'Locked',
        'Locked',
        'Evicted',
        'committed',
        'committed',
      ]);
      expect(await state('data', 'wal')).toEqual(['on-node:data', 'on-node:wal']);
      const nodes = [nodeOf(await volumeOf('data')), nodeOf(await volumeOf('wal'))];
      expect(nodes).toEqual([expect.stringMatching(/node-[bc]/), nodes[0]]);
      expect(await run(...EMPTY)).toEqual(result(0, /There is no such claim/));
    },
  );

  test.concurrent("wait for the slower copy unlocked, and one's name is enough to resume both", async () => {
    const { start, ended, claim, state, data, wal } = await podWithTwo('slow-on-node');
    const first = start(...EMPTY);
    await says(first, '/data: The copy is ready');
    await halfCopied(api, wal);
    await first.stop('SIGKILL');
    const second = start('migrate', 'data', '--evict');
    await says(second, 'data: The copy is ready');
    // Long enough for a lock that is not to come.
    await sleep(3000);
    expect((await claim('data')).metadata).toEqual(data.metadata);
    await finishCopy(api, wal);
    expect(await ended(second)).toEqual(result(0, /wal: Claim \S+ is now on volume/));
    expect(await state('data', 'wal')).toEqual(['on-node:data', 'slow-on-node:wal']);
  });

  test.concurrent('both stay if one cannot be copied, and the pod never notices', async () => {
    const { start, ended, claim, data, wal, web } = await podWithTwo('slow-on-node');
    const command = start(...EMPTY);
    const { target } = await halfCopied(api, wal);
    await cluster.kubectl(
      'delete',
      'pvc',
      target.metadata.name,
      '-n',
      target.metadata.namespace!,
      '--wait=false',
    );
    expect(await ended(command)).toEqual(
      result(1, /data +Returned +claim wal of the same pod is going back[^]*2 of 2 claims are not/),
    );
    expect([await claim('data'), await claim('wal')]).toEqual([data, wal]);
    expect((await api.get(Pod, web.metadata))!.metadata).toEqual(web.metadata);
  });
});
