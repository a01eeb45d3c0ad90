import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { SystemCalls } from '../src/copier/files/system-calls.ts';
import { additions, edit, edits, type Edit } from './copier/edits.ts';
import { Copy, Cut } from './copier/in-process.ts';
import { Volumes } from './copier/volumes.ts';

const system = new SystemCalls();
afterAll(() => system.close());

const upTo = <T>(maxLength: number, item: fc.Arbitrary<T>) => fc.array(item, { maxLength, size: 'max' });
/** The how-manyth time that a round calls `pace`. */
const moment = fc.noBias(fc.nat(20));
const rounds = fc.record({
  rests: fc.constantFrom(true, true, false),
  during: upTo(5, fc.tuple(moment, edits)),
  cutAt: fc.option(moment, { freq: 2 }),
  after: upTo(5, edits),
});

test('random trees, changed at random between and during rounds, end equal', async () => {
  const endsEqual = fc.asyncProperty(upTo(30, additions), upTo(5, rounds), async (start, plan) => {
    const volumes = new Volumes();
    const make = async (all: Edit[]) => {
      for (const each of all) await edit(volumes.old, system, each);
    };
    try {
      await make(start);
      const copy = new Copy(volumes, system);
      for (const { rests, during, cutAt, after } of plan) {
        let calls = 0;
        const pace = async () => {
          await make(during.filter(([at]) => at === calls).map(([, each]) => each));
          if (calls++ === cutAt) throw new Cut();
        };
        if (rests) await copy.rest();
        await copy.round({ pace }).catch((error) => {
          if (!(error instanceof Cut)) throw error;
        });
        await make(after);
      }
      await copy.finish();
      expect(volumes.manifest('new')).toEqual(volumes.manifest('old'));
    } finally {
      volumes.remove();
    }
  });
  await fc.assert(endsEqual, { seed: 1, numRuns: 60 });
});
