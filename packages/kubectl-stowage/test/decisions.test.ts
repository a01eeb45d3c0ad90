import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { groupsOf, workloadsOf } from '../src/batch/groups.ts';
import { whyReplicaWaits } from '../src/moves/replicas.ts';
import { schedule } from '../src/batch/schedule.ts';
import { Judge } from '@stowage/claims';
import { endOf, verdictOn } from '../src/grow/decisions.ts';
import { subjectOf } from '../src/selection/subject.ts';
import { changedTemplates } from '../src/templates/changes.ts';

test.each([
  ['data', 'data'],
  ['my.data', 'my.data'],
  [' PersistentVolumeClaim/data', 'data'],
  ['sts/db', 'sts/db'],
  ['StatefulSet/db', 'sts/db'],
  ['statefulsets.v1.apps/db', 'sts/db'],
  ['deployment.apps/web', 'deploy/web'],
  ['pods/web', 'po/web'],
])('"%s" names %s', (spelled, text) => expect(subjectOf(spelled).text).toBe(text));

test.each(['', 'sts/', 'svc/web', '/data'])('"%s" names nothing', (spelled) =>
  expect(() => subjectOf(spelled)).toThrow('Expected a claim, or a workload'),
);

describe('groups', () => {
  const READY = { status: { conditions: [{ type: 'Ready', status: 'True' }] } };
  const member = (name: string, consumers: object[], more = {}, mode = 'ReadWriteOnce') => ({
    claim: { metadata: { namespace: 'shop', name }, spec: { accessModes: [mode] } },
    ...{ consumers, pods: [READY], ...more },
  });
  const by = (workload: string, ...claims: string[]) => ({ workload, claims });
  const names = (members: object[]) =>
    groupsOf(members as never).map((group) => group.map(({ claim }) => claim.metadata.name).join());

  test('follow shared pods at any remove, but not through a volume that many workloads share', () => {
    const [web, job, other] = [by('web', 'a', 'b', 'nfs'), by('job', 'b', 'c'), by('other', 'd', 'nfs')];
    const members = [
      member('a', [web]),
      member('b', [web, job]),
      member('c', [job]),
      member('d', [other]),
      member('nfs', [web, other], {}, 'ReadWriteMany'),
    ];
    expect(names(members)).toEqual(['nfs', 'a,b,c', 'd']);
    expect(workloadsOf(members.slice(0, 3) as never)).toEqual(['shop/web', 'shop/job']);
  });

  test('of replicas go in this order: unfinished, down anyway, and the highest first', () => {
    const replica = (i: number, more = {}) =>
      member(`data-db-${i}`, [{ ...by('db', `data-db-${i}`), template: {} }], more);
    const members = [replica(0, { unfinished: {} }), replica(1, { pods: [] }), replica(2), replica(10)];
    expect(names(members.toReversed())).toEqual(['data-db-0', 'data-db-1', 'data-db-10', 'data-db-2']);
  });
});

test('a schedule runs everything once, within its limit, and what excludes each other in order', async () => {
  const work = fc.record({
    weight: fc.integer({ min: 1, max: 4 }),
    excludes: fc.subarray(['a', 'b', 'c']),
    ticks: fc.nat(4),
  });
  const property = fc.asyncProperty(fc.array(work), fc.integer({ min: 1, max: 4 }), async (all, limit) => {
    const [running, ended] = [new Set<number>(), new Set<number>()];
    const works = all.map((each, i) => ({
      ...each,
      async start() {
        running.add(i);
        const load = [...running].reduce((sum, j) => sum + all[j]!.weight, 0);
        expect([ended.has(i), load <= limit || running.size === 1]).toEqual([false, true]);
        expect(
          all
            .slice(0, i)
            .filter((other, j) => !ended.has(j) && other.excludes.some((key) => each.excludes.includes(key))),
        ).toEqual([]);
        for (let tick = 0; tick < each.ticks; tick++) await Promise.resolve();
        running.delete(i);
        ended.add(i);
      },
    }));
    await schedule(works, limit);
    expect(ended.size).toBe(all.length);
  });
  await fc.assert(property, { seed: 19 });
});

test('a schedule goes on beside work that has made room', async () => {
  let end: () => void;
  const stuck = (makeRoom) => new Promise<void>((resolve) => ((end = resolve), setImmediate(makeRoom)));
  const starts = [stuck, async () => end()];
  await expect(
    schedule(
      starts.map((start) => ({ weight: 1, excludes: [], start })),
      1,
    ),
  ).resolves.toBeUndefined();
});

describe('replica db-1', () => {
  const now = Date.parse('2026-01-01T00:01:00Z');
  const ownedBy = (uid: string) => ({ ownerReferences: [{ uid, controller: true }] });
  const pod = (i: number, status = 'True', metadata = {}) => ({
    metadata: { name: `db-${i}`, ...ownedBy('db'), ...metadata },
    spec: { volumes: [{ persistentVolumeClaim: { claimName: `data-db-${i}` } }] },
    status: { conditions: [{ type: 'Ready', status, lastTransitionTime: '2026-01-01T00:00:00Z' }] },
  });
  const set = (spec = {}, name = 'db', owner = name) => ({
    metadata: { name, uid: name, ...ownedBy(`${owner}'s`) },
    spec: { replicas: 3, ...spec },
  });
  const all = [pod(0), pod(1), pod(2)];
  test.each([
    ['may go while the others are ready', [set(), set({}, 'cache')], all, undefined],
    ['waits for one that is not', [set()], [pod(0), pod(1), pod(2, 'False')], 'db-2'],
    ['waits for one that is missing', [set()], [pod(1), pod(2)], 'db-0'],
    [
      'waits for one that is going',
      [set()],
      [pod(0, 'True', { deletionTimestamp: 'now' }), pod(1), pod(2)],
      'db-0',
    ],
    ['waits out minReadySeconds', [set({ replicas: 2, minReadySeconds: 61 })], [pod(0), pod(1)], 'db-0'],
    ['counts from the first ordinal', [set({ ordinals: { start: 1 } })], [pod(1), pod(2)], 'db-3'],
    ['may go if it is down itself', [set()], [pod(0), pod(1, 'False')], undefined],
    [
      "waits for another set of its operator's",
      [set(), set({ replicas: 1 }, 'standby', 'db')],
      all,
      'standby-0',
    ],
    ["waits for another pod of its operator's", [], [pod(0, 'False'), pod(1)], 'db-0'],
  ])('%s', (_, sets, pods, awaited) => {
    expect(
      whyReplicaWaits(['data-db-1'], { sets, pods, now } as never)
        ?.match(/\w+-\d/g)
        ?.join(),
    ).toBe(awaited);
  });
});

describe('a claim template', () => {
  const BETA = 'volume.beta.kubernetes.io/storage-class';
  const resources = { requests: { storage: '1Gi' } };
  test.each([
    [{ spec: { resources } }, { size: '1024Mi' }, undefined],
    [{ spec: { resources } }, { toClass: 'fast' }, { spec: { resources, storageClassName: 'fast' } }],
    [
      { annotations: { [BETA]: 'slow' }, spec: {} },
      { toClass: 'fast' },
      { annotations: { [BETA]: 'fast' }, spec: {} },
    ],
    [{ spec: { volumeAttributesClassName: 'gold' } }, { toAttributesClass: '' }, { spec: {} }],
  ])('%j with %j becomes %j', (before, changes, after) => {
    const named = ({ spec, ...metadata }) => ({ metadata: { name: 'data', ...metadata }, spec });
    const set = { spec: { volumeClaimTemplates: [named(before)] } };
    expect(changedTemplates(set as never, ['data'], changes)).toEqual(after && [named(after)]);
  });
});

describe('growth to 3Gi', () => {
  const claim = (status = {}, metadata = {}) =>
    ({
      metadata: { name: 'data', ...metadata },
      spec: { resources: { requests: { storage: '3Gi' } } },
      status: { phase: 'Bound', capacity: { storage: '1Gi' }, ...status },
    }) as never;
  const at = (stage: string, storage: string) =>
    claim({ allocatedResourceStatuses: { storage: stage }, allocatedResources: { storage } });

  test('is refused during a move', () =>
    expect(
      verdictOn(claim({}, { finalizers: ['stowage.dev/migration'] }), '3Gi', {
        allowVolumeExpansion: true,
      } as never).reason,
    ).toBe('it is being moved'));

  test.each([
    ['waits for the file system under a pod', at('NodeResizePending', '3Gi'), true, undefined],
    ['leaves it to the next pod', at('NodeResizePending', '3Gi'), false, 'AwaitsMount'],
    ["does not take an earlier growth's state for its own", at('NodeResizePending', '2Gi'), false, undefined],
    ['fails at a final refusal', at('ControllerResizeInfeasible', '3Gi'), true, 'Failed'],
  ])('%s', (_, state, isMounted, outcome) =>
    expect(endOf(state, '3Gi', { isMounted })?.outcome).toBe(outcome),
  );
});

describe('the retained volume "a"', () => {
  const ref = { namespace: 'shop', name: 'data' };
  const journalTo = (newVolume: string, more = {}) =>
    JSON.stringify({
      ...{
        version: 1,
        phase: 'Done',
        newVolume,
        reclaimPolicy: 'Delete',
        claim: { ...ref, uid: 'old', spec: {} },
      },
      ...{
        target: { spec: {}, reclaimPolicy: 'Delete' },
        copier: { namespace: '', image: '', deadlineSeconds: 1 },
        ...more,
      },
    });
  const volume = (name: string, { annotations = {}, labels = {}, path = name, uid = 'nobody' } = {}) => ({
    metadata: { name, labels, annotations: { 'pv.kubernetes.io/provisioned-by': 'x', ...annotations } },
    spec: {
      hostPath: { path },
      persistentVolumeReclaimPolicy: 'Retain',
      claimRef: { ...ref, name: 'parked:data', uid },
    },
    status: { phase: 'Released' },
  });
  const retained = (name: string, next: string, more = {}, annotations = {}) =>
    volume(name, {
      labels: { 'stowage.dev/migrated-from': 'true' },
      annotations: { 'stowage.dev/migration': journalTo(next, more), ...annotations },
    });
  const inService = volume('b', { uid: 'new' });
  const claim = (metadata = {}) => ({
    metadata: { ...ref, uid: 'new', ...metadata },
    status: { phase: 'Bound' },
  });
  const home = { 'stowage.dev/user': 'ana' };
  const a = retained('a', 'b');

  test.each([
    ['may go once its successor is bound', [a, inService], [claim()], undefined],
    [
      'may go if that has a bound successor',
      [retained('a', 'm'), retained('m', 'b'), inService],
      [claim()],
      undefined,
    ],
    [
      'may go if that is a parked home',
      [retained('a', 'b', { home }), volume('b', { annotations: home })],
      [],
      undefined,
    ],
    ['stays if its successor is gone', [a], [claim()], 'b is gone (--force)'],
    ['stays if that has no claim', [a, inService], [], 'b is not bound (--force)'],
    [
      'stays if that claim is going',
      [a, inService],
      [claim({ deletionTimestamp: 'now' })],
      'b is not bound (--force)',
    ],
    [
      'stays if an empty volume has the name',
      [a, inService],
      [claim({ uid: 'another' })],
      'b is not bound (--force)',
    ],
    [
      'stays if an undo has left it',
      [retained('a', 'b', { undoes: 1 }), inService],
      [claim()],
      'left its data behind (--force)',
    ],
    [
      'goes if its successor is the home of a renamed user',
      [retained('a', 'b', { home }), volume('b', { annotations: { 'stowage.dev/user': 'bo' } })],
      [],
      undefined,
    ],
    [
      'stays if its successor is neither a home nor bound',
      [retained('a', 'b', { home }), { ...volume('b', {}), status: { phase: 'Released' } }],
      [],
      'b is not bound (--force)',
    ],
    [
      'stays if its successor was wiped',
      [
        retained('a', 'b', {
          target: { spec: {}, reclaimPolicy: '', volume: { name: 'b', uid: 'wiped', reclaimPolicy: '' } },
        }),
        inService,
      ],
      [claim()],
      'b is gone (--force)',
    ],
    [
      'stays if it has been used since',
      [{ ...a, spec: { ...a.spec, claimRef: { ...ref, uid: 'later' } } }, inService],
      [claim()],
      'since the move (--force)',
    ],
    ['stays if two lead to each other', [a, retained('b', 'a')], [], 'none of its successors'],
    ['stays if it has become a home', [retained('a', 'b', {}, home), inService], [claim()], "user's home"],
    [
      'stays if another lies in its folder',
      [a, inService, volume('c', { path: 'a/c' })],
      [claim()],
      'shares its storage with volume c',
    ],
    [
      'stays if a CSI volume has the same cloud disk',
      [
        {
          ...a,
          spec: {
            ...a.spec,
            hostPath: undefined,
            awsElasticBlockStore: { volumeID: 'aws://eu-west-1a/vol-1' },
          },
        },
        inService,
        { metadata: { name: 'c' }, spec: { csi: { driver: 'ebs.csi.aws.com', volumeHandle: 'vol-1' } } },
      ],
      [claim()],
      'shares its storage with volume c',
    ],
    [
      'stays if it failed to be reclaimed, and another lies in its folder',
      [
        { ...a, spec: { ...a.spec, persistentVolumeReclaimPolicy: 'Delete' }, status: { phase: 'Failed' } },
        inService,
        volume('c', { path: 'a/c' }),
      ],
      [claim()],
      'shares its storage with volume c',
    ],
  ])('%s', (_, volumes, claims, why) => {
    const { text, kind } =
      new Judge(volumes as never, claims as never).objectionTo(volumes[0] as never) ?? {};
    const verdict = text?.replace(', so this may be the only copy', kind === 'doubt' ? ' (--force)' : '');
    expect(verdict).toEqual(why && expect.stringContaining(why));
  });
});
