import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { Status } from '../src/api.ts';
import {
  claim,
  controlledBy,
  day,
  facts,
  judge,
  meta,
  NOW,
  pod,
  workload,
  type Parts,
} from './claim-facts.ts';
import { podsOf, podSpec } from './manifests.ts';

const names = ({ workloads }: Status) => workloads.map(({ kind, name }) => `${kind}/${name}`);

const holds = (type: string, lastTransitionTime = day(1)) => ({ type, status: 'True', lastTransitionTime });
const finished = { status: { phase: 'Succeeded' } };
const template = podsOf('app', podSpec('data'));
const web = workload('Deployment', { metadata: meta('web'), spec: { replicas: 2, ...template } });
const revision = (replicas: number, owner = controlledBy('apps/v1', 'Deployment', 'web')) =>
  workload('ReplicaSet', { metadata: meta('web-1', owner), spec: { replicas, ...template } });
const webPod = (name: string, readOnly = false) =>
  pod(name, 'a', {
    metadata: meta(name, controlledBy('apps/v1', 'ReplicaSet', 'web-1')),
    spec: podSpec('data', {}, readOnly),
  });

describe('statuses', () => {
  const resizing = { conditions: [holds('Resizing'), holds('FileSystemResizePending')] };
  test.each<[string, Parts, string[], string]>([
    [
      'pending',
      { claim: claim({ status: { phase: 'Pending' } }), volume: undefined },
      ['Creating'],
      'Creating',
    ],
    ['unused', {}, ['Available'], 'Unreferenced'],
    ['mounted', { pods: [pod('p', 'a')] }, ['InUse'], 'InUse'],
    ['only named by a template', { workloads: [web] }, ['InUse'], 'Idle'],
    [
      'resizing twice over',
      { claim: claim({ status: resizing }) },
      ['Available', 'Expanding'],
      'Unreferenced,Expanding',
    ],
    ['in phase Lost', { claim: claim({ status: { phase: 'Lost', ...resizing } }) }, ['Lost'], 'Lost'],
    ['bound to no volume', { volume: undefined, volumeIsGone: true }, ['Lost'], 'Lost'],
    ['bound to a volume that cannot be seen', { volume: undefined }, ['Available'], 'Unreferenced'],
    [
      'terminating',
      { claim: claim({ metadata: meta('data', { deletionTimestamp: NOW }) }) },
      ['Deleting'],
      'Deleting',
    ],
  ])('of a claim that is %s', (_, parts, statuses, state) => {
    expect(judge(parts)).toMatchObject({ statuses, summary: { state } });
  });
});

describe('users', () => {
  const job = (status = {}) => workload('Job', { metadata: meta('once'), spec: template, status });
  test.each<[string, Parts, string, string[]]>([
    ['an unscheduled pod', { pods: [pod('p')] }, 'InUse', ['Pod/p']],
    ['a finished pod', { pods: [pod('p', 'a', finished)] }, 'Unreferenced', []],
    ['a Job that has not begun', { workloads: [job()] }, 'Idle', ['Job/once']],
    ['a finished Job', { workloads: [job({ conditions: [holds('Complete')] })] }, 'Unreferenced', []],
    ["a Deployment's old revision", { workloads: [revision(0)] }, 'Unreferenced', []],
    [
      "another operator's ReplicaSet at zero",
      { workloads: [revision(0, controlledBy('argoproj.io/v1alpha1', 'Rollout', 'canary'))] },
      'Idle',
      ['Rollout/canary'],
    ],
    [
      'a DaemonSet',
      { workloads: [workload('DaemonSet', { metadata: meta('d'), spec: template })] },
      'Idle',
      ['DaemonSet/d'],
    ],
    [
      'a workload in another namespace',
      { workloads: [{ ...web, metadata: meta('web', { namespace: 'b' }) }] },
      'Unreferenced',
      [],
    ],
    [
      'a Deployment with two pods, and a Job to come',
      { pods: [webPod('p'), webPod('q')], workloads: [job(), web, revision(2)] },
      'InUse',
      ['Deployment/web', 'Job/once'],
    ],
  ])('%s', (_, parts, use, workloads) => {
    const status = judge(parts);
    expect([status.use, names(status)]).toEqual([use, workloads]);
  });

  test('a workload is read-only only if all its mounts are', () => {
    const owners = facts({ workloads: [web, revision(2)] }).owners;
    const readOnly = (...modes: boolean[]) =>
      judge({ owners, pods: modes.map((mode, i) => webPod(`p${i}`, mode)) }).workloads[0]?.readOnly;
    expect([readOnly(true, true), readOnly(true, false), readOnly(false, true)]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('a ring of owners ends', () => {
    const ring = revision(1, controlledBy('apps/v1', 'ReplicaSet', 'web-1'));
    expect(names(judge({ workloads: [ring] }))).toEqual(['ReplicaSet/web-1']);
  });

  const database = workload('StatefulSet', {
    metadata: meta('db-1'),
    spec: {
      ...podsOf('db', podSpec('replaced')),
      replicas: 2,
      ordinals: { start: 3 },
      volumeClaimTemplates: [{ metadata: { name: 'data' } }],
    },
  });
  test.each([
    ['data-db-1-2', 'Leftover'],
    ['data-db-1-3', 'Idle'],
    ['data-db-1-4', 'Idle'],
    ['data-db-1-5', 'Leftover'],
    ['data-db-1-03', 'Unreferenced'],
    ['data-db-1', 'Unreferenced'],
    ['replaced', 'Unreferenced'],
  ])('to StatefulSet db-1 with ordinals 3 and 4, claim %s is %s', (name, use) => {
    expect(judge({ claim: claim({ metadata: meta(name) }), workloads: [database] }).use).toBe(use);
  });

  test('a claim shared by 5,000 pods stays small, and tells the totals', () => {
    const status = judge({ pods: Array.from({ length: 5000 }, (_, i) => pod(`p${i}`, `node-${i % 1000}`)) });
    expect(status.totals).toMatchObject({ workloads: 5000, mountedNodes: 1000 });
    expect(status.summary).toMatchObject({ workloads: 'Pod/p0 +4999', nodes: 'node-0 +999' });
    expect(JSON.stringify(status).length).toBeLessThan(5000);
  });
});

describe('history', () => {
  const unusedSince = (n: number) => claim({ status: { conditions: [holds('Unused', day(n))] } });
  const inUse = judge({ pods: [pod('old', 'a')] }, undefined, day(5));
  const idle = judge({}, inUse, day(10));
  const ran = (n: number) =>
    pod('run', 'a', { metadata: meta('run', { creationTimestamp: day(n) }), ...finished });

  test.each<[string, Parts, Status | undefined, string | undefined, string | undefined]>([
    ['an old claim is idle from first sight', {}, undefined, NOW, undefined],
    ["or from Kubernetes' Unused condition", { claim: unusedSince(3) }, undefined, day(3), undefined],
    ['a finished pod names the last user', { pods: [ran(2)] }, undefined, NOW, 'run'],
    ['idleness begins when the last pod goes', {}, inUse, NOW, 'old'],
    ['a lagging condition cannot date it earlier', { claim: unusedSince(3) }, inUse, NOW, 'old'],
    ['it is kept', { claim: unusedSince(3), pods: [ran(2)] }, idle, day(10), 'old'],
    ['a later condition moves it on', { claim: unusedSince(12) }, idle, day(12), 'old'],
    ['so does a run that was missed', { pods: [ran(2), ran(15)] }, idle, NOW, 'run'],
    ['a new pod ends it', { pods: [pod('new')] }, idle, undefined, 'new'],
    [
      'a second user does not displace the first',
      { pods: [pod('new'), pod('old')] },
      inUse,
      undefined,
      'old',
    ],
  ])('%s', (_, parts, previous, idleSince, user) => {
    const status = judge(parts, previous);
    expect([status.idleSince, status.lastUsedBy?.name]).toEqual([idleSince, user]);
  });

  test('a deleted Deployment stays the last user while its pods outlive their ReplicaSet', () => {
    const running = judge({ pods: [webPod('p')], workloads: [web, revision(1)] });
    expect(judge({ pods: [webPod('p')] }, running).lastUsedBy?.kind).toBe('Deployment');
  });

  test('whatever came before, time alone changes nothing, and idleness never moves back', () => {
    const pods = fc.uniqueArray(
      fc.record({
        name: fc.constantFrom('p', 'q', 'r'),
        node: fc.constantFrom('a', 'b', undefined),
        done: fc.boolean(),
        created: fc.integer({ min: 1, max: 28 }),
      }),
      { selector: ({ name }) => name },
    );
    const moments = fc.array(fc.record({ pods, unused: fc.option(fc.integer({ min: 1, max: 28 })) }), {
      minLength: 1,
    });
    const property = fc.property(moments, (history) => {
      let previous: Status | undefined;
      for (const [i, moment] of history.entries()) {
        const parts = {
          claim: moment.unused ? unusedSince(moment.unused) : claim(),
          pods: moment.pods.map(({ name, node, done, created }) =>
            pod(name, node, {
              metadata: meta(name, { creationTimestamp: day(created) }),
              ...(done && finished),
            }),
          ),
        };
        const status = judge(parts, previous, day(i + 1));
        expect(judge(parts, status, day(i + 2))).toEqual(status);
        expect((status.idleSince ?? day(31)) >= (previous?.idleSince ?? day(1))).toBe(true);
        previous = status;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
