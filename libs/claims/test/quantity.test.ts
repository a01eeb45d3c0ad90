import { afterAll, expect, test } from '@jest/globals';
import { builtin, hasCode, PersistentVolumeClaim } from '@stowage/reconcile';
import { startCluster } from '@stowage/testing';
import fc from 'fast-check';
import { bytesOf, isLarger, sizeProblem } from '../src/index.ts';

const cluster = await startCluster({ controllerManager: false });
afterAll(() => cluster.stop());

const PodTemplate = builtin('v1', 'PodTemplate', 'podtemplates');

/** The size as the API server would store it; `undefined` if it refuses the claim. */
async function stored(storage: string) {
  try {
    const claim = await cluster.api.dryRun.create(PersistentVolumeClaim, {
      metadata: { namespace: 'default', name: 'probe' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
    });
    return claim.spec!.resources!.requests!['storage'];
  } catch (error) {
    if (hasCode(error, 400) || hasCode(error, 422)) return undefined;
    throw error;
  }
}

const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(''));
const spellings = joined(
  fc.constantFrom('', '', '', '+', '-', ' '),
  fc.stringMatching(/^(\d{1,4}|\d{1,19}|\d{0,4}\.\d{0,12})$/),
  fc.oneof(
    fc.constantFrom('', 'n', 'u', 'm', 'k', 'M', 'G', 'T', 'P', 'E'),
    fc.constantFrom('Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'),
    fc.stringMatching(/^[eE][+-]?[01]?\d$/),
    fc.constantFrom('K', 'g', 'GB', 'gi', 'ki', 'GiB', ' Gi', 'Gi ', 'e', 'e1.5', 'i', 'Gi1', '.5'),
  ),
);

test('every spelling has the value that the API server gives it, and what the server refuses has none', async () => {
  const seen = { accepted: 0, respelled: 0, refused: 0 };
  const agrees = fc.asyncProperty(spellings, async (size) => {
    const bytes = bytesOf(size) ?? 0n;
    // There the server caps or garbles the value, and `sizeProblem` refuses it.
    fc.pre(bytes < 2n ** 63n);
    const canonical = await stored(size);
    expect(canonical !== undefined).toBe(bytes > 0n);
    seen[canonical === undefined ? 'refused' : canonical === size ? 'accepted' : 'respelled']++;
    if (canonical === undefined) return;
    expect(bytesOf(canonical)).toBe(bytes);
    // The server keeps the family of a suffix, so a wrong factor would cancel out. So it must also compare with plain bytes.
    if (bytes > 1n) expect(await fitsWithin(size, bytes)).toEqual([true, false]);
  });
  await fc.assert(agrees, { seed: 20261225, numRuns: 400 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
});

/** Whether the server finds the size to be at most this many bytes, and at most one less. */
function fitsWithin(size: string, bytes: bigint) {
  return Promise.all([bytes, bytes - 1n].map((limit) => isAtMost(size, limit)));
}

/** It checks that a container's request does not exceed its limit. */
async function isAtMost(size: string, limit: bigint) {
  const resources = { requests: { memory: size }, limits: { memory: String(limit) } };
  try {
    await cluster.api.dryRun.create(PodTemplate, {
      metadata: { namespace: 'default', name: 'probe' },
      template: { spec: { containers: [{ name: 'probe', image: 'probe', resources }] } },
    });
    return true;
  } catch (error) {
    if (hasCode(error, 422) && error.message.includes('less than or equal')) return false;
    throw error;
  }
}

test('sizes are exact beyond the precision of a double', () => {
  expect(isLarger('9007199254740993', '8Pi')).toBe(true);
  expect(isLarger('9007199254740992', '8Pi')).toBe(false);
  expect(isLarger('1Gi', undefined)).toBe(true);
});

test.each([
  [undefined, 'is required'],
  ['', 'is required'],
  ['10GB', 'is "10GB", which is not a quantity'],
  ['1e999999999', 'not a quantity'],
  ['9'.repeat(1_000_000), 'is longer than 100 characters'],
  [0, 'more than zero'],
  ['-1Gi', 'more than zero'],
  ['100m', 'a fraction of a byte'],
  ['8Ei', 'less than 8Ei'],
])('bad size %# is explained', (size, problem) => {
  expect(sizeProblem(size)).toContain(problem);
});

test.each(['1', 1024, ' 1Gi ', '0.1Gi', '107374182400m', '7Ei'])('%j can be the size of a claim', (size) => {
  expect(sizeProblem(size)).toBeUndefined();
});
