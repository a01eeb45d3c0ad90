import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Readable } from 'node:stream';
import { linesOf } from '../src/client/lines.ts';

async function all(chunks: Iterable<string>, limit: number) {
  const lines = [];
  for await (const batch of linesOf(Readable.from(chunks), limit)) lines.push(...batch);
  return lines;
}

test('lines are the same however they are cut into chunks', async () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', 'é', '\n') }));
  await fc.assert(
    fc.asyncProperty(chunks, async (cut) => {
      expect(await all(cut, Infinity)).toEqual(cut.join('').split('\n').slice(0, -1));
    }),
    { seed: 1 },
  );
});

test('a line past the limit is refused without waiting for its end', async () => {
  function* endless() {
    for (;;) yield 'aaaa';
  }
  await expect(all(endless(), 10)).rejects.toThrow('longer than 10 characters');
  expect(await all(['aaaaa', 'aaaaa\n', 'b\n'], 10)).toHaveLength(2);
});
