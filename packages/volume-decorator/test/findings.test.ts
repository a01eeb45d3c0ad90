import { expect, test } from '@jest/globals';
import type { Deployment } from '@stowage/reconcile';
import { asAttachment, asDriver } from '../src/facts/volume.ts';
import { claim, day, judge, meta, NOW, pod, volume, workload, type Parts } from './claim-facts.ts';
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
  ['RolloutDeadlock', 'Recreate', { workloads: web({ replicas: 3 }, onHosts('a', 'b')) }],
  [
    'RolloutDeadlock',
    'web will hang:',
    { claim: mode('ReadWriteOncePod'), workloads: web({}, { nodeName: 'a' }) },
  ],
  ['ResizeFailed', 'failed with "quota"', { claim: resizeError('quota') }],
  [
    'ResizeFailed',
    'NodeResizeInfeasible',
    { claim: claim({ status: { allocatedResourceStatuses: { storage: 'NodeResizeInfeasible' } } }) },
  ],
])('%s says: %s', (reason, words, parts) => {
  expect(findings(parts)).toEqual([{ reason, message: expect.stringContaining(words) }]);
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
  ['a rollout whose percentage reaches a pod', { workloads: web({ replicas: 4 }) }],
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
  [
    'a resize in progress',
    { claim: claim({ status: { allocatedResourceStatuses: { storage: 'NodeResizePending' } } }) },
  ],
])('nothing is wrong with %s', (_, parts) => {
  expect(findings(parts)).toEqual([]);
});

test('an attachment without a pod is stale after two minutes, not before', () => {
  const left = { pods: [pod('p', 'b')], attachments: [attachment('a'), attachment('b')] };
  const first = judge(left, undefined, day(1));
  expect(judge(left, first, '2026-01-01T00:01:59Z').findings).toEqual([]);
  expect(judge(left, first, '2026-01-01T00:02:00Z').findings).toEqual([
    { reason: 'StaleAttachment', message: expect.stringContaining('node a (VolumeAttachment csi-1),') },
  ]);
});

test("a driver's words are cut short, and cannot drive a terminal", () => {
  const { message } = findings({ claim: resizeError(`\u001b[2J${'x'.repeat(50_000)}`) })[0]!;
  expect(message).toContain('\\u001b[2J');
  expect(message.length).toBeLessThan(600);
});
