import { afterAll, expect, test } from '@jest/globals';
import {
  ConfigMap,
  hasCode,
  isLabelKey,
  isLabelValue,
  isObjectName,
  type Manifest,
} from '@stowage/reconcile';
import { startCluster } from '@stowage/testing';

const cluster = await startCluster({ controllerManager: false });
afterAll(() => cluster.stop());

const TEXTS = [
  ...['', 'a', 'A', '0', 'a-b', 'a_b', 'a.b', 'a..b', 'a.-b', '-a', 'a-', 'a b', 'é', 'ſ', 'a\n'],
  ...['a/b', 'A/b', 'a/B', 'a.b/c_d', 'a/b/c', '/a', 'a/'],
  ...[63, 64, 253, 254].flatMap((length) => ['x'.repeat(length), `${'x'.repeat(length)}/a`]),
];

const accepts = (metadata: Partial<Manifest<ConfigMap>['metadata']>) =>
  cluster.api.dryRun.create(ConfigMap, { metadata: { namespace: 'default', name: 'a', ...metadata } }).then(
    () => true,
    (error) => (hasCode(error, 422) ? false : Promise.reject(error)),
  );

test.each([
  ['a name', isObjectName, (text: string) => ({ name: text })],
  ["a label's key", isLabelKey, (text: string) => ({ labels: { [text]: 'a' } })],
  ["a label's value", isLabelValue, (text: string) => ({ labels: { a: text } })],
])('%s is judged as the API server judges it', async (_, isValid, place) => {
  for (const text of TEXTS) expect([text, isValid(text)]).toEqual([text, await accepts(place(text))]);
});
