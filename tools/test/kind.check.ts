// The real kind, as far as it goes without a container engine.
import { expect, test } from '@jest/globals';
import { ROOT } from '../src/workspace.ts';
import { run } from './package/outside.ts';

test('`npx kind` runs the real kind', async () => {
  expect(await run(ROOT, 'npx', 'kind', 'version')).toMatch(/^kind v\d+\.\d+\.\d+\S* go/);
});

test("kind's own complaint and failure come through", async () => {
  await expect(run(ROOT, 'npx', 'kind', 'create', 'cluster', '--no-such-flag')).rejects.toThrow(
    'unknown flag: --no-such-flag',
  );
});
