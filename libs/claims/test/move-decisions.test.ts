import { describe, expect, test } from '@jest/globals';
import { obstacleTo, obstacleToCopy } from '../src/migrate/checks/obstacles.ts';
import { closing } from '../src/migrate/closing.ts';
import { STAGE } from '../src/migrate/companions.ts';
import { jobPodFor } from '../src/migrate/job/manifest.ts';
import { moveOn } from '../src/migrate/journal.ts';
import { nextStep } from '../src/migrate/next-step.ts';
import { taintsAround } from '../src/migrate/placement/taints.ts';
import { senderFor } from '../src/migrate/pods/manifests.ts';

const MOVE_FINALIZER = 'stowage.dev/migration';
const PROTECTION = 'kubernetes.io/pvc-protection';
const GONE = { deletionTimestamp: '2026-01-02T00:00:00Z' };

const spec = (storageClassName: string, storage = '1Gi', more = {}) => ({
  storageClassName,
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage } },
  ...more,
});
// As the first release stored it. Later ones must still read it.
const journal = {
  version: 1,
  phase: 'Copying',
  claim: {
    namespace: 'shop',
    name: 'data-db-0',
    uid: 'original',
    annotations: {},
    spec: spec('slow', '1Gi', { volumeName: 'old' }),
  },
  reclaimPolicy: 'Delete',
  target: { spec: spec('fast'), reclaimPolicy: 'Delete' },
  copier: { namespace: 'stowage', image: 'copier', deadlineSeconds: 60 },
};
const claimOf = (uid: string, volumeName?: string, metadata = {}, phase = 'Bound') => ({
  metadata: { name: 'data-db-0', uid, creationTimestamp: '2026-01-01T00:00:00Z', ...metadata },
  spec: spec('slow', '1Gi', { volumeName }),
  status: { phase },
});
const volumeOf = (
  name: string,
  uid: string | undefined,
  { metadata = {}, phase = 'Bound', ...more } = {},
) => ({
  metadata: {
    name,
    uid: `${name}-uid`,
    creationTimestamp: '2026-01-01T00:00:01Z',
    annotations: { 'pv.kubernetes.io/provisioned-by': 'x' },
    ...metadata,
  },
  spec: { claimRef: uid && { uid }, persistentVolumeReclaimPolicy: 'Retain', ...more },
  status: { phase },
});
const inZone = (zone: string) => ({
  nodeAffinity: {
    required: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: 'zone', operator: 'In', values: [zone] }] }],
    },
  },
});
const node = (zone: string, nodeSpec = {}) => ({
  metadata: { name: zone, labels: { zone } },
  spec: nodeSpec,
});

describe('the next step', () => {
  const job = (type: string, reason?: string, target = 'target') => ({
    metadata: { annotations: { 'stowage.dev/fills': target } },
    status: { conditions: [{ type, status: 'True', reason }] },
  });
  const pod = (status = {}) => ({
    metadata: { name: 'web', ownerReferences: [{ kind: 'Job', controller: true }] },
    status,
  });
  const fenced = claimOf('original', 'old', { ...GONE, finalizers: [MOVE_FINALIZER] });
  const opened = {
    journal,
    volume: volumeOf('old', 'original'),
    users: [],
    copyPods: [],
    temporary: [],
    intent: {},
  };
  const knowing = (record, more = {}) => ({
    ...journal,
    target: {
      ...journal.target,
      volume: { name: 'new', uid: 'new-uid', reclaimPolicy: 'Delete', ...record },
    },
    ...more,
  });
  const copied = {
    ...opened,
    journal: knowing({ empty: true }),
    claim: fenced,
    volume: volumeOf('old', 'source'),
    source: claimOf('source', 'old'),
    target: claimOf('target', 'new'),
    newVolume: volumeOf('new', 'target'),
    job: job('Complete'),
  };
  const unlocked = {
    ...copied,
    claim: claimOf('original', 'old'),
    volume: opened.volume,
    source: undefined,
    job: undefined,
  };
  const committed = {
    ...opened,
    journal: { ...journal, phase: 'Committed', newVolume: 'new' },
    newVolume: volumeOf('new', 'target'),
  };
  const bound = { ...committed, claim: claimOf('next', 'new'), newVolume: volumeOf('new', 'next') };
  const copyOn = (more = {}) =>
    volumeOf('new', 'target', { claimRef: { name: 'stowage-move-original-target' }, ...more });
  const returned = {
    ...opened,
    journal: knowing({ empty: true }, { phase: 'Returning' }),
    claim: claimOf('next', 'old'),
    volume: volumeOf('old', 'next'),
    newVolume: copyOn(),
  };
  const held = {
    now: Date.parse('2026-01-02T00:02:00Z'),
    temporary: [{ claim: claimOf('target', 'new', { ...GONE, finalizers: ['example.org/backup'] }) }],
  };
  const waiting = (name: string) =>
    volumeOf(name, undefined, { claimRef: { namespace: 'shop', name: 'data-db-0' } });
  const erasing = { persistentVolumeReclaimPolicy: 'Delete' };
  const back = (reason: string, failed = true) => ({
    name: 'rollBack',
    reason: expect.stringContaining(reason),
    failed,
  });
  const noting = (text: string) => ({ name: 'wait', note: { text: expect.stringContaining(text) } });

  test.each([
    [
      'a pod came before the claim was deleted',
      { ...unlocked, users: [pod()] },
      { name: 'wait', note: { inUse: true } },
    ],
    [
      'a pod came just after',
      {
        ...unlocked,
        claim: claimOf('original', 'old', { ...GONE, finalizers: [MOVE_FINALIZER, PROTECTION] }),
        users: [pod()],
      },
      noting('pod web'),
    ],
    [
      'a companion is yet to be verified',
      { ...copied, intent: { companions: STAGE.locked } },
      { name: 'wait' },
    ],
    [
      'its companions are verified',
      { ...copied, intent: { companions: STAGE.verified } },
      { name: 'commit' },
    ],
    [
      'a companion is yet to be ready',
      { ...unlocked, intent: { companions: STAGE.copying } },
      { name: 'wait' },
    ],
    [
      'the former volume of an undo has been left to its reclaim policy',
      {
        ...opened,
        journal: knowing({}, { undoes: 1 }),
        claim: claimOf('original', 'old'),
        newVolume: volumeOf('new', 'nobody', { ...erasing, claimRef: { name: 'parked:data-db-0' } }),
      },
      back('former volume is being deleted'),
    ],
    ['a pod waits for the claim', { ...copied, users: [pod({ phase: 'Pending' })] }, { name: 'commit' }],
    [
      'an init container has run',
      {
        ...copied,
        users: [pod({ initContainerStatuses: [{ state: { terminated: { containerID: 'c' } } }] })],
      },
      back('pod web', false),
    ],
    [
      'the Job filled a namesake of the target',
      { ...copied, job: job('Complete', '', 'earlier') },
      back('new volume was taken'),
    ],
    [
      'the old volume points elsewhere',
      { ...copied, volume: volumeOf('old', 'stranger') },
      back('old was taken'),
    ],
    ['a copying pod still runs', { ...copied, copyPods: [pod({ phase: 'Running' })] }, { name: 'wait' }],
    [
      "a deleted Job's pod still runs",
      { ...copied, job: undefined, copyPods: [pod({ phase: 'Running' })] },
      { name: 'wait' },
    ],
    [
      'the image cannot be pulled',
      {
        ...copied,
        job: job('Suspended'),
        copyPods: [pod({ containerStatuses: [{ state: { waiting: { message: 'no such image' } } }] })],
      },
      noting('no such image'),
    ],
    [
      'the deadline has passed',
      { ...copied, job: job('FailureTarget', 'DeadlineExceeded') },
      back('within 1m'),
    ],
    [
      'the new volume is in another zone',
      {
        ...copied,
        volume: volumeOf('old', 'source', inZone('a')),
        newVolume: volumeOf('new', 'target', inZone('b')),
        nodes: [node('a'), node('b')],
      },
      back('no node reaches both'),
    ],
    [
      'the copy is verified just as it is called off',
      { ...copied, intent: { rollback: { reason: 'changed', failed: false } } },
      back('changed', false),
    ],
    [
      'it is called off after the commit',
      { ...committed, intent: { rollback: { reason: 'changed', failed: false } } },
      { name: 'createClaim' },
    ],
    [
      'the new volume is lost before it had the name',
      { ...committed, claim: fenced, newVolume: undefined },
      back('deleted the new volume'),
    ],
    ['the new volume is lost afterwards', { ...committed, newVolume: undefined }, noting('volume old')],
    [
      'it is called off once the new volume is lost',
      { ...committed, newVolume: undefined, intent: { rollback: {} } },
      back('deleted the new volume'),
    ],
    [
      'the new volume still counts as Released',
      { ...bound, newVolume: volumeOf('new', 'next', { phase: 'Released' }) },
      { name: 'wait' },
    ],
    [
      'the old volume still waits for a name that the new one has',
      { ...bound, volume: waiting('old') },
      { name: 'parkOld' },
    ],
    [
      "another party's claim asks for the old volume before the new one has served",
      { ...committed, claim: claimOf('rival', 'old'), newVolume: waiting('new') },
      back('created the claim again'),
    ],
    [
      'it does so afterwards',
      { ...bound, claim: claimOf('rival', 'old') },
      noting('another claim has taken'),
    ],
    ['the new claim is bound', bound, { name: 'restorePolicy' }],
    [
      'the new claim is being deleted',
      { ...bound, claim: claimOf('next', 'new', GONE) },
      { name: 'retainLeftover' },
    ],
    [
      'the new volume was made by hand',
      { ...bound, newVolume: volumeOf('new', 'next', { metadata: { annotations: {} } }) },
      { name: 'close' },
    ],
    [
      'a copying pod will not stop',
      {
        ...committed,
        now: held.now,
        temporary: [{ claim: claimOf('target', 'new', GONE) }],
        copyPods: [pod()],
      },
      noting('pod web'),
    ],
    [
      'someone has set the old volume to Delete',
      { ...copied, volume: volumeOf('old', 'source', erasing) },
      { name: 'retain', volume: { metadata: { name: 'old' } } },
    ],
    [
      'someone has set the new volume to Delete before it has the name',
      { ...committed, newVolume: volumeOf('new', 'target', erasing) },
      { name: 'retain', volume: { metadata: { name: 'new' } } },
    ],
    ['the new volume is the folder of another', { ...copied, sharesWith: 'old' }, back('are one folder')],
    [
      'the partial copy is on a volume that was made for it, and found empty',
      returned,
      { name: 'discardCopy' },
    ],
    [
      'nothing shows that it was empty',
      { ...returned, journal: knowing({}, { phase: 'Returning' }) },
      { name: 'parkCopy' },
    ],
    ['another volume has its folder by now', { ...returned, sharesWith: 'other' }, { name: 'parkCopy' }],
    [
      'it has been restored from a backup',
      { ...returned, newVolume: copyOn({ metadata: { uid: 'restored' } }) },
      { name: 'parkCopy' },
    ],
    [
      'it was made by hand',
      { ...returned, newVolume: copyOn({ metadata: { annotations: {} } }) },
      { name: 'parkCopy' },
    ],
    [
      'it has been parked',
      {
        ...returned,
        newVolume: copyOn({ claimRef: { name: 'parked:data-db-0' } }),
      },
      { name: 'close' },
    ],
    [
      'its folder is not named for it',
      { ...returned, newVolume: copyOn({ hostPath: { path: '/exports/all' } }) },
      { name: 'parkCopy' },
    ],
    [
      'a provisioner may be at work for a deleted temporary claim',
      {
        ...returned,
        temporary: [
          {
            claim: claimOf('target', undefined, { ...GONE, finalizers: [MOVE_FINALIZER] }),
            awaitsVolume: true,
          },
        ],
      },
      { name: 'wait' },
    ],
    [
      "a stranger's finalizer holds the new volume's claim",
      { ...returned, ...held },
      noting('example.org/backup'),
    ],
    [
      'it does so while the workload waits',
      { ...returned, ...held, claim: undefined },
      { name: 'createClaim' },
    ],
    [
      'someone has deleted the old volume, which may make the copy the only one',
      { ...copied, volume: volumeOf('old', 'source', { metadata: GONE }) },
      { name: 'commit' },
    ],
    [
      'it is called off before the claim was deleted',
      {
        ...opened,
        journal: returned.journal,
        claim: claimOf('original', 'old', { finalizers: [MOVE_FINALIZER] }),
      },
      { name: 'keepClaim' },
    ],
    [
      "a Job's volume has yet to come, from a class that binds at once",
      { ...unlocked, journal, newVolume: undefined, storageClass: {} },
      { name: 'wait' },
    ],
    [
      "the first release's move has let the claim go, on its way back",
      { ...opened, journal: { ...journal, phase: 'Returning' } },
      { name: 'createClaim' },
    ],
  ])('when %s', (_, state, step) => {
    expect(nextStep(state as never)).toMatchObject(step);
  });

  const now = Date.parse('2026-01-01T00:00:30Z');
  const READY = { podIP: '10.0.0.1', conditions: [{ type: 'Ready', status: 'True' }] };
  const exited = (exitCode: number, more = {}) => ({
    containerStatuses: [{ state: { terminated: { exitCode, containerID: 'c', ...more } } }],
  });
  const on = (name: string, status: object = READY, metadata = {}, nodeName = 'a') => ({
    metadata: {
      name: name === 'web' ? name : `move-${name}`,
      uid: name,
      creationTimestamp: '2026-01-01T00:00:00Z',
      ...metadata,
    },
    spec: { nodeName, restartPolicy: 'Always', terminationGracePeriodSeconds: 30 },
    status,
  });
  const web = (status: object = READY, metadata = {}, nodeName = 'a') =>
    on('web', status, { ownerReferences: [{ kind: 'ReplicaSet', controller: true }], ...metadata }, nodeName);
  const byPods = (pods = {}) =>
    knowing({ empty: true }, { version: 2, copier: { ...journal.copier, pods: { live: true, ...pods } } });
  const ready = {
    ...unlocked,
    now,
    journal: byPods(),
    sender: on('sender'),
    receiver: on('receiver'),
    users: [web()],
    intent: { evict: true },
  };
  const locked = {
    ...ready,
    journal: { ...byPods(), locked: true },
    claim: claimOf('original', 'old', { ...GONE, finalizers: [MOVE_FINALIZER, PROTECTION] }),
  };
  const parked = volumeOf('old', 'nobody', { claimRef: { name: 'parked:data-db-0', uid: 'nobody' } });
  const ordered = {
    ...locked,
    users: [],
    volume: parked,
    receiver: on('receiver', READY, {
      annotations: { 'stowage.dev/last-round': '2026-01-01T00:00:29.500Z' },
    }),
  };
  const RUNNING = { containerStatuses: [{ state: { running: {} } }] };
  const tracking = (writers) => ({ ...ready, intent: {}, journal: { ...byPods(), writers } });
  const recording = (writers) => ({ name: 'recordFacts', facts: { writers } });
  const hours = now + 3_600_000;

  test.each([
    ['the copy is ready', ready, { facts: { locked: true } }],
    ['the journal tells of the lock', { ...ready, journal: locked.journal }, { name: 'addFinalizer' }],
    [
      'the move must wait after all',
      { ...ready, journal: locked.journal, intent: {} },
      { facts: { locked: false } },
    ],
    [
      'a pod was force-deleted a moment ago, and its successor runs',
      { ...ready, intent: { evict: true, quietAt: hours } },
      noting('grace period'),
    ],
    [
      'the claim is gone before the lock',
      { ...ready, journal: { ...byPods(), locked: undefined }, claim: undefined },
      back('deleted the claim', false),
    ],
    [
      'it is gone after the lock, since someone took our finalizer off',
      { ...locked, claim: undefined, users: [] },
      { name: 'parkOld' },
    ],
    [
      'the server would refuse the eviction',
      { ...ready, evictionRefusal: 'two budgets' },
      noting('two budgets'),
    ],
    ['it does so after the lock', { ...locked, evictionRefusal: 'a budget' }, noting('after an abort too')],
    [
      'a pod is meant to end',
      { ...ready, users: [{ ...web(), spec: { nodeName: 'a', restartPolicy: 'Never' } }] },
      noting('make pod web again'),
    ],
    ['a pod runs', { ...ready, users: [web(RUNNING)] }, recording({ graceSeconds: 30 })],
    [
      'it is seen to stop',
      { ...tracking({ graceSeconds: 30 }), users: [web(RUNNING, GONE)] },
      recording({ graceSeconds: undefined, quietAt: undefined }),
    ],
    [
      'it vanishes',
      { ...tracking({ graceSeconds: 30 }), users: [] },
      recording({ quietAt: '2026-01-01T00:01:00.000Z' }),
    ],
    [
      'it may run on',
      { ...locked, journal: { ...locked.journal, writers: { quietAt: '2026-01-01T00:01:00Z' } }, users: [] },
      noting('grace period'),
    ],
    [
      'the workload is between two pods, and the downtime would be too long',
      { ...tracking({}), users: [], intent: { evict: true, hold: 'too long' } },
      noting('too long'),
    ],
    [
      'one pod has the volume, and another waits for it elsewhere',
      { ...tracking({ graceSeconds: 30 }), sender: undefined, users: [web({}, {}, 'b'), web(RUNNING)] },
      { name: 'startSender', pod: { spec: { nodeName: 'a' } } },
    ],
    [
      'a kubelet restarts after hours',
      {
        ...ready,
        now: hours,
        sender: on('sender', {
          conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: new Date(hours).toISOString() }],
        }),
      },
      { name: 'wait' },
    ],
    ['the copy is not ready', { ...ready, sender: on('sender', {}) }, { name: 'wait' }],
    [
      'it has been ready for longer than the deadline',
      { ...ready, intent: {}, now: hours },
      noting('pod web'),
    ],
    [
      'it is not ready by the deadline',
      { ...ready, sender: on('sender', {}), now: hours },
      back('within 1m'),
    ],
    [
      'the downtime would be too long',
      { ...ready, intent: { evict: true, hold: 'too long' } },
      noting('too long'),
    ],
    [
      "the workload's node is not Ready",
      { ...ready, users: [web(), web(READY, {}, 'b')], unreadyNodes: ['b'] },
      noting('node b is not Ready'),
    ],
    [
      'a finished pod holds the claim',
      { ...ready, users: [web(), web({ phase: 'Succeeded' })] },
      noting('pod web (finished)'),
    ],
    [
      "the workload's template names a node",
      {
        ...ready,
        journal: { ...byPods(), target: { ...byPods().target, placement: { pinned: 'Deployment web' } } },
      },
      noting('Deployment web sets nodeName'),
    ],
    [
      'a snapshot holds the claim',
      { ...ready, claim: claimOf('original', 'old', { finalizers: ['example.org/snapshot'] }) },
      noting('example.org/snapshot'),
    ],
    [
      'there is no sender yet',
      { ...ready, sender: undefined },
      { name: 'startSender', pod: { spec: { nodeName: 'a' } } },
    ],
    [
      'the workload has gone to another node',
      { ...ready, users: [web({}, {}, 'b')] },
      { name: 'deletePod', pod: { metadata: { name: 'move-sender' } }, atOnce: false },
    ],
    [
      'the receiver is gone',
      { ...ready, receiver: undefined },
      { name: 'deletePod', pod: { metadata: { name: 'move-sender' } } },
    ],
    ['the sender was killed', { ...ready, sender: on('sender', exited(137)) }, { name: 'recordLost' }],
    [
      'that keeps happening',
      { ...ready, journal: byPods({ lost: ['1', '2', '3', '4'] }), sender: on('sender', exited(3)) },
      back('again and again'),
    ],
    [
      'it ran out of memory',
      { ...ready, sender: on('sender', exited(137, { reason: 'OOMKilled' })) },
      back('--copy-limits'),
    ],
    [
      'its node has no room for it',
      { ...ready, sender: on('sender', { phase: 'Failed', message: 'OutOfcpu' }) },
      back('OutOfcpu'),
    ],
    ["the copier's node is lost", { ...ready, unreadyNodes: ['a'] }, back('node a, where the copy runs')],
    [
      'that move goes back, and no kubelet stops its pod',
      {
        ...ready,
        journal: { ...byPods(), phase: 'Returning' },
        unreadyNodes: ['a'],
        copyPods: [on('sender', READY, { ...GONE, deletionGracePeriodSeconds: 30 })],
      },
      { name: 'deletePod', atOnce: true },
    ],
    [
      'the driver has just refused a second mount',
      { ...ready, sender: on('sender', {}), mountFailure: 'busy' },
      noting('busy'),
    ],
    [
      'it keeps refusing',
      { ...ready, sender: on('sender', {}), mountFailure: 'busy', intent: {}, now: now + 45_000 },
      { name: 'switchToJob' },
    ],
    [
      'a pod ends well before any last round',
      { ...ready, receiver: on('receiver', exited(0)) },
      back('ended too early'),
    ],
    ['the claim is locked', locked, { name: 'evict' }],
    [
      'it is locked, and nobody may evict',
      { ...locked, intent: {} },
      { name: 'wait', note: { blocked: true } },
    ],
    ['a pod takes its time to stop', { ...locked, users: [web(READY, GONE)] }, noting('pod web')],
    [
      'a pod was force-deleted on another node',
      { ...locked, users: [], heldBy: ['node b'] },
      noting('attached to node b'),
    ],
    ['the pods are gone', { ...locked, users: [] }, { name: 'parkOld' }],
    [
      'a pod came before the volume left the claim',
      { ...locked, volume: parked, users: [web({})] },
      { name: 'evict' },
    ],
    [
      'none did',
      { ...locked, volume: parked, users: [] },
      { annotations: { 'stowage.dev/last-round': '2026-01-01T00:00:30.000Z' } },
    ],
    ['the last round runs', ordered, { name: 'wait' }],
    [
      'it may have been missed',
      { ...ordered, now: now + 2000 },
      { annotations: { 'stowage.dev/reminder': '2' } },
    ],
    ['it never ends', { ...ordered, now: hours }, back('within 1m')],
    ['its receiver is deleted', { ...ordered, receiver: undefined }, back('stopped after the lock')],
    ['it has ended', { ...ordered, sender: on('sender', exited(0)) }, { name: 'commit' }],
    [
      'a pod has run meanwhile',
      { ...ordered, sender: on('sender', exited(0)), users: [web(exited(0))] },
      back('pod web', false),
    ],
  ])('of a live move, when %s', (_, state, step) => {
    expect(nextStep(state as never)).toMatchObject(step);
  });
});

describe('the checks before a move', () => {
  const plan = {
    journal,
    claim: claimOf('original', 'old', { finalizers: [PROTECTION] }),
    volume: volumeOf('old', 'original', inZone('a')),
    storageClass: { provisioner: 'x' },
    nodes: [node('a')],
    quotas: [],
    spares: [],
    claimTemplates: [],
  };
  const aiming = (more) => ({ journal: { ...journal, target: { spec: spec('fast', '1Gi', more) } } });
  const obstacle = (change) => {
    const changed = { ...plan, ...change };
    return obstacleTo(changed) ?? obstacleToCopy(changed, changed.suitable ?? changed.nodes);
  };
  const quota = (namespace, resource, hard, used) => ({
    quotas: [
      {
        metadata: { name: 'q', namespace },
        spec: { hard: { [resource]: hard } },
        status: { used: { [resource]: used } },
      },
    ],
  });
  const spare = (storage, more = {}) => ({
    storageClass: { provisioner: 'kubernetes.io/no-provisioner' },
    spares: [volumeOf('spare', undefined, { ...spec('fast'), capacity: { storage }, ...more })],
  });
  const hostPath = { path: '/srv/data' };
  const twoNodes = { nodes: [node('a'), node('b')] };

  test.each([
    ['a full quota that the old claim will free', quota('shop', 'requests.storage', '1Gi', '1024Mi')],
    ["another class's quota", quota('shop', 'gold.storageclass.storage.k8s.io/requests.storage', '0', '0')],
    [
      'a full quota on another class of attributes',
      {
        quotas: [
          {
            metadata: { namespace: 'shop' },
            spec: { hard: { persistentvolumeclaims: '0' }, scopes: ['VolumeAttributesClass'] },
          },
        ],
      },
    ],
    ['a spare volume that fits', spare('1Gi')],
    [
      'a template of another class',
      {
        claimTemplates: [{ of: 'StatefulSet db', spec: spec('slow') }],
        volume: volumeOf('old', 'original', { ...spec('slow'), capacity: { storage: '1Gi' } }),
      },
    ],
    ['two pods for two zones', { journal: { ...journal, copier: { pods: {} } }, suitable: [node('b')] }],
    ['a hostPath on the only node', { volume: volumeOf('old', 'original', { hostPath }) }],
    [
      'a hostPath that names its node',
      { ...twoNodes, volume: volumeOf('old', 'original', { hostPath, ...inZone('a') }) },
    ],
  ])('pass with %s', (_, change) => {
    expect(obstacle(change)).toBeUndefined();
  });

  test.each([
    ['files to files', aiming({ volumeMode: 'Block' })],
    [
      'finalizer example.org/hold',
      { claim: claimOf('original', 'old', { finalizers: ['example.org/hold'] }) },
    ],
    [
      "user's home",
      { volume: volumeOf('old', 'original', { metadata: { annotations: { 'stowage.dev/user': 'a' } } }) },
    ],
    [
      'more than 128 KiB',
      { journal: { ...journal, claim: { ...journal.claim, annotations: { note: 'é'.repeat(70_000) } } } },
    ],
    [
      'could put an empty one in its place',
      { claimTemplates: [{ of: 'StatefulSet db', spec: spec('slow', '2Gi') }] },
    ],
    [
      'First give the template what the claims have now',
      {
        journal: { ...journal, target: { spec: spec('fast', '2Gi') } },
        volume: volumeOf('old', 'original', { ...spec('slow'), capacity: { storage: '1Gi' } }),
        claimTemplates: [{ of: 'StatefulSet db', spec: spec('slow', '2Gi') }],
      },
    ],
    ['asked for by name', aiming({ volumeName: 'other' })],
    ['another data source', aiming({ dataSource: { kind: 'VolumeSnapshot', name: 's' } })],
    ['ReadOnlyMany', aiming({ accessModes: ['ReadOnlyMany'] })],
    ['no available volume fits', { ...spare('1Gi'), spares: [] }],
    ['volume old is a hostPath', { ...twoNodes, volume: volumeOf('old', 'original', { hostPath }) }],
    ['volume spare is a hostPath', { ...twoNodes, ...spare('1Gi', { hostPath }) }],
    ['the node of volume old is gone: none has zone in a', { nodes: [node('b')] }],
    ['there is no VolumeAttributesClass gold', aiming({ volumeAttributesClassName: 'gold' })],
    [
      "finds its csi.storage.k8s.io/node-stage-secret-name by the claim's name",
      { storageClass: { parameters: { 'csi.storage.k8s.io/node-stage-secret-name': '${pvc.name}-key' } } },
    ],
    [
      'resources.limits.storage is only 1M',
      aiming({ resources: { requests: { storage: '1Gi' }, limits: { storage: '1M' } } }),
    ],
    ['reaches both', { suitable: [node('b')] }],
    ['reaches volume old', { nodes: [node('a', { taints: [{ effect: 'NoSchedule' }] })] }],
    ['namespace shop', quota('shop', 'fast.storageclass.storage.k8s.io/persistentvolumeclaims', '1', '1')],
    ['namespace shop', quota('shop', 'slow.storageclass.storage.k8s.io/persistentvolumeclaims', '0', '1')],
    ['namespace stowage', quota('stowage', 'persistentvolumeclaims', '1', '0')],
  ])('name the obstacle: %s', (reason, change) => {
    expect(obstacle(change)?.text).toContain(reason);
  });
});

test('the copy tolerates the taints of a node only if no other reaches the old volume', () => {
  const unfit = [
    'node.kubernetes.io/unreachable',
    'node.cloudprovider.kubernetes.io/shutdown',
    'karpenter.sh/disrupted',
    'ToBeDeletedByClusterAutoscaler',
  ];
  const taints = ['example.org/storage', ...unfit].map((key) => ({ key }));
  const nodes = [node('a', { taints }), node('b')] as never;
  expect(taintsAround(volumeOf('old', 'x', inZone('a')) as never, nodes)).toEqual(['example.org/storage']);
  expect(taintsAround(volumeOf('old', 'x') as never, nodes)).toEqual([]);
});

test.each([
  ['gets its reclaim policy back', {}, 'Delete'],
  ['stays retained if someone has deleted it', GONE, undefined],
])('an old volume that has its name again %s', (_, metadata, policy) => {
  const state = {
    journal: { ...journal, phase: 'Returning' },
    claim: claimOf('next', 'old'),
    volume: volumeOf('old', 'next', { metadata }),
  };
  expect(closing(state as never).spec?.persistentVolumeReclaimPolicy).toBe(policy);
});

test('the old volume is read-only on the mount, where no driver and no SELinux policy sees it', () => {
  const { volumes, containers, initContainers } = jobPodFor(journal as never).spec!;
  expect(volumes![0]!.persistentVolumeClaim).toEqual({ claimName: 'stowage-move-original-source' });
  for (const { volumeMounts } of [...initContainers!, ...containers])
    expect(volumeMounts![0]).toEqual({ name: 'source', mountPath: '/source', readOnly: true });
});

test('beside a running workload the claim itself is mounted read-only, so that nothing is relabelled', () => {
  const live = {
    ...journal,
    copier: { ...journal.copier, dropAttributes: ['$(HOME)'], pods: { live: true } },
  };
  const { metadata, spec } = senderFor(live as never, claimOf('target') as never, {
    host: '10.0.0.1',
    beside: { status: { containerStatuses: [{ state: { running: {} } }] } } as never,
  });
  expect([metadata.namespace, spec!.volumes![0]!.persistentVolumeClaim]).toEqual([
    'shop',
    { claimName: 'data-db-0', readOnly: true },
  ]);
  const settings = spec!.containers[0]!.command!.at(-1)!;
  expect([settings.includes('$'), JSON.parse(settings).dropAttributes]).toEqual([false, ['$(HOME)']]);
});

test('a journal that cannot be read is an error, never the absence of a move', () => {
  const bearing = (text: string) =>
    ({
      metadata: {
        name: 'old',
        labels: { 'stowage.dev/migrating': 'x' },
        annotations: { 'stowage.dev/migration': text },
      },
    }) as never;
  expect(moveOn(bearing(JSON.stringify(journal)))?.journal).toEqual(journal);
  for (const text of [
    '',
    'null',
    '{"version":1}',
    JSON.stringify({ ...journal, version: 3 }),
    JSON.stringify({ ...journal, phase: 'Later' }),
  ])
    expect(() => moveOn(bearing(text))).toThrow('volume old is damaged, or from a later release');
});
