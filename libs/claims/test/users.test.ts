import { expect, test } from '@jest/globals';
import type { KubeObject, Pod } from '@stowage/reconcile';
import { asClaimUser, holdersOf, mountOf, usersByClaim } from '../src/index.ts';

const claim = (name: string, more = {}) => ({ metadata: { namespace: 'shop', name, ...more } }) as KubeObject;
const on = (claimName: string, readOnly?: boolean) => ({
  name: 'v',
  persistentVolumeClaim: { claimName, readOnly },
});
const pod = (volumes: object[], { nodeName, phase }: { nodeName?: string; phase?: string } = {}) =>
  asClaimUser({
    metadata: { namespace: 'shop', name: 'web', uid: 'pod-uid' },
    spec: { nodeName, volumes },
    status: { phase },
  } as Pod);

test('a pod is filed under each claim that it names, generic ephemeral ones included', () => {
  const user = pod([on('data'), { name: 'scratch', ephemeral: {} }, { name: 'tmp', emptyDir: {} }]);
  expect(usersByClaim.valuesOf(user)).toEqual(['shop/data', 'shop/web-scratch']);
});

test('a claim of the same name in another namespace is not mounted', () => {
  expect(mountOf(pod([on('data')]), claim('data'))).toBeDefined();
  expect(mountOf(pod([on('data')]), claim('data', { namespace: 'bank' }))).toBeUndefined();
});

test('one writable mount makes a pod a writer', () => {
  expect(mountOf(pod([on('data', true)]), claim('data'))!.readOnly).toBe(true);
  expect(mountOf(pod([on('data', true), on('data')]), claim('data'))!.readOnly).toBe(false);
});

test('an ephemeral volume counts only for the claim that this very pod controls', () => {
  const user = pod([{ name: 'scratch', ephemeral: {} }]);
  const controlledBy = (uid) => claim('web-scratch', { ownerReferences: [{ uid, controller: true }] });
  expect(mountOf(user, controlledBy('pod-uid'))!.ephemeral).toBe(true);
  expect(mountOf(user, controlledBy('earlier-pod'))).toBeUndefined();
  expect(mountOf(user, claim('web-scratch'))).toBeUndefined();
});

test('scheduled pods hold a claim, finished ones too, and unscheduled ones do not', () => {
  const [running, done, waiting, other] = [
    pod([on('data')], { nodeName: 'a', phase: 'Running' }),
    pod([on('data')], { nodeName: 'a', phase: 'Succeeded' }),
    pod([on('data')], { phase: 'Pending' }),
    pod([on('logs')], { nodeName: 'a' }),
  ];
  expect(holdersOf(claim('data'), [running, done, waiting, other])).toEqual([running, done]);
  expect([running.finished, done.finished]).toEqual([false, true]);
});
