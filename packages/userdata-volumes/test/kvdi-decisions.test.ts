import { expect, test } from '@jest/globals';
import type { Cache, ObjectMeta, PersistentVolume } from '@stowage/reconcile';
import fc from 'fast-check';
import type { VDICluster } from '../src/kvdi/api.ts';
import { clusterProblem, modeOf } from '../src/kvdi/cluster.ts';
import { verdictOn, type Entry } from '../src/kvdi/entry.ts';
import { VolumeMaps } from '../src/kvdi/map.ts';
import { hashedClaimName } from '../src/kvdi/names.ts';
import { template } from './fixtures.ts';

const meta = (name: string, more: Partial<ObjectMeta> = {}) => ({
  ...{ name, uid: name, resourceVersion: '1', creationTimestamp: '' },
  ...more,
});
const matchLabel = 'userdata.stowage.dev/vdi';
const owner = { pool: 'vdicluster:vdi', user: 'alpha' };

test.each<[VDICluster['spec'], string]>([
  [undefined, 'none'],
  [{ userdataSpec: {} }, 'none'],
  [{ userdataSpec: { resources: {}, retainPVCs: true } }, 'none'],
  [{ userdataSpec: template, userdataSelector: { matchName: '${USERNAME}' } }, 'none'],
  [{ userdataSpec: template, userdataSelector: { matchName: '', matchLabel: '' } }, 'managed'],
  [{ userdataSelector: { matchLabel } }, 'selector'],
])('under --kvdi-managed, the spec %j has the mode %s', (spec, mode) => {
  expect(modeOf({ metadata: meta('vdi'), spec }, { managed: true })).toBe(mode);
});

test.each<[string, object, Record<string, string>?]>([
  ['spec.userdataSpec.accessModes is required', { userdataSpec: undefined }],
  [
    'spec.userdataSpec.accessModes[0] must be one of',
    { userdataSpec: { ...template, accessModes: ['RWO'] } },
  ],
  ['spec.userdataSpec.resources.requests.storage', { userdataSpec: { ...template, resources: {} } }],
  ['matchName must be unset', { userdataSelector: { matchLabel, matchName: 'home' } }],
  ['not a valid label key', { userdataSelector: { matchLabel: 'userdata.stowage.dev/' } }],
  ['stowage.dev/namespaces names no namespace', {}, { 'stowage.dev/namespaces': ' , ' }],
  ['must be Block or StartEmpty', {}, { 'stowage.dev/on-volume-lost': 'Ignore' }],
  ['must be false or true', {}, { 'stowage.dev/persist-anonymous': 'yes' }],
])('a flawed VDICluster is reported with: %s', (words, flaw, annotations = {}) => {
  const spec = { userdataSpec: template, userdataSelector: { matchLabel }, ...flaw };
  const noTwins = { find: () => [] } as unknown as Cache;
  expect(
    clusterProblem({ metadata: meta('vdi', { annotations }), spec }, new VolumeMaps(), noTwins),
  ).toContain(words);
});

const volume = (claimRef?: object, more = {}): PersistentVolume => ({
  metadata: meta('pv', more),
  spec: { claimRef },
});
const claimRef = { namespace: 'here', name: 'vdi-alpha-userdata', uid: 'vdi-alpha-userdata' };
const parkedRef = { ...claimRef, name: `parked:${claimRef.name}` };
const claim = (desktopUser: string, vdiCluster: string) => ({
  metadata: meta(claimRef.name, { labels: { desktopUser, vdiCluster } }),
});

test.each<[string, Partial<Entry>, string]>([
  ["bound to the user's claim", { volume: volume(claimRef), claim: claim('alpha', 'vdi') }, 'importable'],
  [
    "bound to another user's claim of that name",
    { volume: volume(claimRef), claim: claim('a', 'vdi') },
    'doubtful',
  ],
  [
    "bound to another cluster's claim of that name",
    { volume: volume(claimRef), claim: claim('alpha', 'v') },
    'doubtful',
  ],
  ['released by a stranger', { volume: volume({ ...claimRef, name: 'database' }) }, 'doubtful'],
  [
    'released by our own claim',
    { volume: volume({ ...claimRef, name: hashedClaimName(owner) }) },
    'importable',
  ],
  ['freed under its claim', { volume: volume(), claim: claim('alpha', 'vdi') }, 'unsettled'],
  [
    'being purged',
    { volume: { ...volume(), spec: { claimRef: parkedRef, persistentVolumeReclaimPolicy: 'Delete' } } },
    'unsettled',
  ],
  ['being deleted', { volume: volume(undefined, { deletionTimestamp: 'now' }) }, 'unsettled'],
])('an entry whose volume is %s', (_, seen, verdict) => {
  const entry = {
    owner,
    volumeName: 'pv',
    namedBy: [owner],
    volume: undefined,
    claim: undefined,
    recorded: [],
  };
  expect(verdictOn({ ...entry, ...seen }).is).toBe(verdict);
});

test('claims keep the names under which desktops mount them', () => {
  expect(hashedClaimName({ ...owner, user: 'Test_User' })).toBe('vdi-test-user-b24f582526ae6e10');
});

test('any cluster and user give a short, valid claim name', () => {
  const text = fc.string({ maxLength: 100, size: 'max', unit: fc.constantFrom(...'aZ0-._É') });
  fc.assert(
    fc.property(text, text, (cluster, user) => {
      const name = hashedClaimName({ pool: `vdicluster:${cluster}`, user });
      expect(name).toMatch(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])$/);
    }),
    { seed: 1 },
  );
});
