import { expect, test } from '@jest/globals';
import type { Deployment } from '@stowage/reconcile';
import { statusOf } from '../src/decisions/status.ts';
import { asAttachment, asDriver } from '../src/facts/volume.ts';
import {
  claim,
  day,
  facts,
  judge,
  meta,
  NOW,
  pod,
  storageClass,
  volume,
  workload,
  type Parts,
} from './claim-facts.ts';
import { podsOf, podSpec } from './manifests.ts';

const findings = (parts: Parts) => judge(parts).findings;

const HOSTNAME = 'kubernetes.io/hostname';
const PROTECTION = 'kubernetes.io/pvc-protection';
const finished = { status: { phase: 'Failed' } };
const twoNodes = [pod('p', 'a'), pod('q', 'b')];
const mode = (accessMode: string) => claim({ spec: { accessModes: [accessMode] } });
const deleted = (...finalizers: string[]) =>
  claim({ metadata: meta('data', { deletionTimestamp: NOW, finalizers }) });
const resizeError = (message: string) =>
  claim({ status: { conditions: [{ type: 'ControllerResizeError', status: 'True', message }] } });
const resizing = (type: string, lastTransitionTime: string) =>
  claim({ status: { conditions: [{ type, status: 'True', lastTransitionTime }] } });
const LATE = { volumeBindingMode: 'WaitForFirstConsumer' };
const waiting = (fields = {}) => ({
  claim: claim({ spec: { storageClassName: 'fast' }, status: { phase: 'Pending' } }),
  volume: undefined,
  storageClass: storageClass(fields),
});
const attachment = (nodeName: string, message?: string) =>
  asAttachment({
    metadata: meta('csi-1'),
    spec: { attacher: 'disk', nodeName, source: { persistentVolumeName: 'pv' } },
    status: { attached: true, detachError: message ? { message } : undefined },
  });
const rolling = (maxUnavailable: string | number, maxSurge: string | number = '25%') => ({
  strategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable, maxSurge } },
});
const web = (spec: Partial<Deployment['spec']> = {}, pods: Parameters<typeof podSpec>[1] = {}) => [
  workload('Deployment', {
    metadata: meta('web'),
    spec: { replicas: 1, ...rolling('25%'), ...podsOf('web', podSpec('data', pods)), ...spec },
  }),
];
const onHosts = (...values: string[]) => ({
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: HOSTNAME, operator: 'In', values }] }],
      },
    },
  },
});

test.each<[string, string, Parts]>([
  [
    'DeletionBlocked',
    'pod p (on a, finished)',
    { claim: deleted(PROTECTION), pods: [pod('p', 'a', finished), pod('q')] },
  ],
  ['DeletionBlocked', 'finalizer example.org/backup', { claim: deleted(PROTECTION, 'example.org/backup') }],
  ['MultiAttach', 'pods p (on a), q (on b)', { pods: twoNodes }],
  [
    'SinglePodConflict',
    'p (on a), q (not scheduled)',
    { claim: mode('ReadWriteOncePod'), pods: [pod('p', 'a'), pod('q')] },
  ],
  ['StaleAttachment', 'failed with "busy"', { attachments: [attachment('a', 'busy')] }],
  [
    'StaleAttachment',
    'node a',
    { attachments: [{ ...attachment('a'), metadata: meta('csi-1', { deletionTimestamp: day(2) }) }] },
  ],
  ['RolloutDeadlock', 'Deployment web will hang if', { workloads: web() }],
  ['RolloutDeadlock', 'Recreate', { workloads: web({}, onHosts('a', 'b')) }],
  ['AccessModeConflict', 'Deployment web (4 pods). A pod that lands', { workloads: web({ replicas: 4 }) }],
  [
    'AccessModeConflict',
    'all depend on one node',
    { workloads: web({ replicas: 3 }), isSingleNodeCluster: () => true },
  ],
  [
    'AccessModeConflict',
    'a pod on each node',
    { workloads: [workload('DaemonSet', { metadata: meta('d'), spec: podsOf('d', podSpec('data')) })] },
  ],
  [
    'AttachFailed',
    'Driver disk failed to attach it to node a: "no slot"',
    { pods: [pod('p', 'a')], attachments: [{ ...attachment('a'), attachError: 'no slot' }] },
  ],
  [
    'MountFailed',
    'kubelet of node a failed',
    { mountErrors: [{ pod: pod('p', 'a'), message: 'bad superblock' }] },
  ],
  ['NodeNotReady', 'node a', { node: { metadata: meta('a'), labels: [], isDown: true, isCordoned: true } }],
  ['NodeCordoned', 'node a', { node: { metadata: meta('a'), labels: [], isDown: false, isCordoned: true } }],
  [
    'ModifyFailed',
    'resizer of driver disk',
    { claim: claim({ status: { modifyVolumeStatus: { status: 'Infeasible' } } }) },
  ],
  ['ResizePending', 'when a pod next mounts', { claim: resizing('FileSystemResizePending', day(2)) }],
  ['ResizePending', 'yet to be taken up', { claim: claim({ status: { capacity: { storage: '1Mi' } } }) }],
  [
    'ResizeStalled',
    'kubelet of node a',
    { claim: resizing('FileSystemResizePending', day(2)), pods: [pod('p', 'a')] },
  ],
  ['ResizeStalled', 'resizer of driver disk', { claim: resizing('Resizing', day(2)) }],
  ['NoMatchingVolume', 'no class', { claim: claim({ status: { phase: 'Pending' } }) }],
  ['NoMatchingVolume', 'no provisioner', waiting({ provisioner: 'kubernetes.io/no-provisioner' })],
  ['WaitingForScheduler', 'no node fits', { ...waiting(LATE), pods: [pod('p')] }],
  ['WaitingForScheduler', 'spec.nodeName', { ...waiting(LATE), pods: [pod('p', 'a')] }],
  [
    'VolumeUnavailable',
    'pv does not exist',
    { claim: claim({ spec: { volumeName: 'pv' }, status: { phase: 'Pending' } }), volumeIsGone: true },
  ],
  [
    'VolumeLost',
    'another claim',
    { claim: claim({ spec: { volumeName: 'pv' }, status: { phase: 'Lost' } }), namedVolume: volume() },
  ],
  [
    'RolloutDeadlock',
    'web will hang:',
    { claim: mode('ReadWriteOncePod'), workloads: web({}, { nodeName: 'a' }) },
  ],
  ['ResizeFailed', 'in the resizer of driver disk, with "quota"', { claim: resizeError('quota') }],
  [
    'ResizeFailed',
    'in the kubelet, with "NodeResizeInfeasible"',
    { claim: claim({ status: { allocatedResourceStatuses: { storage: 'NodeResizeInfeasible' } } }) },
  ],
])('%s says: %s', (reason, words, parts) => {
  expect(findings(parts)).toMatchObject([{ reason, message: expect.stringContaining(words) }]);
});

test.each<[string, Parts]>([
  ['a deletion with only an unscheduled pod', { claim: deleted(PROTECTION, 'orphan'), pods: [pod('p')] }],
  ['two writers on one node', { pods: [pod('p', 'a'), pod('q', 'a'), pod('r')] }],
  ['a finished pod on a second node', { pods: [pod('p', 'a'), pod('q', 'b', finished)] }],
  ['ReadWriteMany on two nodes', { claim: mode('ReadWriteMany'), pods: twoNodes, workloads: web() }],
  [
    'a volume with wider modes than its claim',
    { claim: claim({ status: { accessModes: ['ReadWriteOnce', 'ReadWriteMany'] } }), pods: twoNodes },
  ],
  ['an attachment that a pod uses', { pods: [pod('p', 'a')], attachments: [attachment('a', 'old error')] }],
  ['the Recreate strategy', { workloads: web({ strategy: { type: 'Recreate' } }) }],
  ['a rollout that may stop a pod', { workloads: web(rolling(1)) }],
  ['a rollout whose percentage reaches a pod', { workloads: web(rolling('100%')) }],
  ['a rollout on a cluster of one node', { workloads: web(), isSingleNodeCluster: () => true }],
  [
    'a rollout on a disk that one node alone reaches',
    { workloads: web(), volume: { ...volume(), node: 'a' } },
  ],
  ['replicas that are held to one node', { workloads: web({ replicas: 3 }, onHosts('a')) }],
  [
    'a mount that has only just failed',
    { mountErrors: [{ pod: { ...pod('p'), metadata: meta('p', { creationTimestamp: NOW }) }, message: '' }] },
  ],
  [
    'a pod that is making way for its successor',
    { pods: [pod('p', 'a', { metadata: meta('p', { deletionTimestamp: NOW }) }), pod('q', 'b')] },
  ],
  ['the claims of a move', { ...waiting(), isMoving: true, pods: twoNodes }],
  ['a rollout without surge', { workloads: web(rolling('25%', 0)) }],
  ['zero replicas', { workloads: web({ replicas: 0, ...rolling(0, 1) }) }],
  ['a rollout held to a node by name', { workloads: web({}, { nodeName: 'a' }) }],
  ['a rollout held to a node by selector', { workloads: web({}, { nodeSelector: { [HOSTNAME]: 'a' } }) }],
  ['a rollout held to a node by affinity', { workloads: web({}, onHosts('a')) }],
  [
    'a rollout held beside its pods',
    {
      workloads: web(
        {},
        {
          affinity: {
            podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME }] },
          },
        },
      ),
    },
  ],
  ['a rollout on a local volume', { workloads: web(), volume: volume({ local: { path: '/a' } }) }],
  [
    'a rollout on a driver that never attaches',
    { workloads: web(), driver: asDriver({ metadata: meta('disk'), spec: { attachRequired: false } }) },
  ],
  ['a resize in progress', { claim: resizing('Resizing', NOW) }],
])('nothing is wrong with %s', (_, parts) => {
  expect(findings(parts)).toEqual([]);
});

test('an attachment without a pod is stale after two minutes, not before', () => {
  const left = { pods: [pod('p', 'b')], attachments: [attachment('a'), attachment('b')] };
  const first = judge(left, undefined, day(1));
  expect(judge(left, first, '2026-01-01T00:01:59Z').findings).toEqual([]);
  expect(judge(left, first, '2026-01-01T00:02:00Z').findings).toMatchObject([
    { reason: 'StaleAttachment', message: expect.stringContaining('node a (VolumeAttachment csi-1),') },
  ]);
});

test("a driver's words are cut short, and cannot drive a terminal", () => {
  const { message } = findings({ claim: resizeError(`\u001b[2J${'x'.repeat(50_000)}`) })[0]!;
  expect(message).toContain('\\u001b[2J');
  expect(message.length).toBeLessThan(600);
});

test('a wait for a provisioner turns into a warning two minutes after the first pod came, by a timer', () => {
  const parts = {
    ...waiting(LATE),
    pods: [pod('p', undefined, { metadata: meta('p', { creationTimestamp: NOW }) })],
  };
  const at = (now: string) => {
    const chosen = facts({ ...parts, claim: { ...parts.claim, hasSelectedNode: true } });
    const { status, changesInMs } = statusOf(chosen, {
      previous: undefined,
      now,
      usage: {},
      nearlyFullPercent: 90,
    });
    return [status.findings[0]?.reason, status.findings[0]?.severity, changesInMs];
  };
  expect([at('2026-01-20T00:00:30Z'), at('2026-01-20T00:02:00Z')]).toEqual([
    ['WaitingForProvisioner', 'info', 90_000],
    ['WaitingForProvisioner', 'warning', undefined],
  ]);
});

test('the worst finding comes first', () => {
  const found = findings({ claim: resizing('FileSystemResizePending', NOW), workloads: web(), node: 'gone' });
  expect(found.map(({ severity }) => severity)).toEqual(['critical', 'warning', 'info']);
});
