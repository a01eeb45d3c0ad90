import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { WorkQueue, type Run, type Verdict, type WorkQueueOptions } from '../src/queue/work-queue.ts';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const pass = (ms: number) => jest.advanceTimersByTimeAsync(ms);

function queueOf(work: (run: Run) => Verdict | Promise<Verdict>, options: Partial<WorkQueueOptions> = {}) {
  const runs: (Run & { at: number })[] = [];
  const began = performance.now();
  const queue = new WorkQueue({
    concurrency: 1,
    deadlineMs: 60_000,
    maxBackoffMs: 60_000,
    work: async (run) => {
      runs.push({ ...run, at: performance.now() - began });
      return work(run);
    },
    ...options,
  });
  return { queue, runs, keys: () => runs.map(({ key }) => key) };
}

test('real changes go ahead of the first list, also for a key that is already in line', async () => {
  const { queue, keys } = queueOf(() => ({ next: 'rest' }));
  for (const key of ['a', 'b', 'c']) queue.add(key, 'first list', 'sweep');
  queue.add('d', 'changed');
  queue.add('c', 'changed');
  queue.add('d', 'resync', 'sweep');
  queue.start();
  await pass(10);
  expect(keys()).toEqual(['d', 'c', 'a', 'b']);
});

test('a sweep that only computes lets the event loop turn after each key, for replies and changes', async () => {
  const { queue, keys } = queueOf(
    ({ key }) => {
      if (key === 'a') setImmediate(() => queue.add('urgent', 'changed'));
      return { next: 'rest' };
    },
    { concurrency: 16 },
  );
  for (const key of 'abcdef') queue.add(key, 'first list', 'sweep');
  queue.start();
  await pass(100);
  expect(keys()).toHaveLength(7);
  expect(keys().indexOf('urgent')).toBeLessThanOrEqual(2);
});

test('triggers during a run collapse into one more run that knows them all', async () => {
  const { queue, runs } = queueOf(() => sleep(100).then(() => ({ next: 'rest' })));
  queue.start();
  queue.add('a', 'one');
  await pass(10);
  for (const cause of ['two', 'three', 'two']) queue.add('a', cause);
  await pass(1000);
  expect(runs.map(({ causes }) => causes)).toEqual([['one'], ['two', 'three']]);
});

test('back-off doubles up to the cap, and a success resets it', async () => {
  const { queue, runs } = queueOf(
    () => (runs.length === 8 ? { next: 'repeat', afterMs: 1000 } : { next: 'retry' }),
    {
      maxBackoffMs: 100,
    },
  );
  queue.start();
  queue.add('a', 'changed');
  await pass(1375);
  const gaps = runs.slice(1).map(({ at }, i) => at - runs[i]!.at);
  // A fake clock counts a turn of the event loop as a millisecond.
  expect(gaps.map((gap) => gap - (gap % 5))).toEqual([5, 10, 20, 40, 80, 100, 100, 1000, 5]);
});

test('a resync respects back-off; a change cuts it short but does not reset it', async () => {
  const { queue, runs } = queueOf(() => sleep(1).then(() => ({ next: 'retry' })));
  queue.start();
  queue.add('a', 'changed');
  await pass(6000);
  const before = runs.length;
  queue.add('a', 'resync', 'sweep');
  await pass(100);
  expect(runs).toHaveLength(before);

  queue.add('a', 'changed');
  await pass(0);
  queue.add('a', 'resync during the run', 'sweep');
  await pass(1000);
  expect(runs.slice(before)).toMatchObject([{ causes: ['changed'], failures: before }]);
});

test('a run that ignores its deadline keeps its key but holds up no other', async () => {
  const { queue, runs, keys } = queueOf(
    ({ key }) => sleep(key === 'slow' ? 5000 : 0).then(() => ({ next: 'rest' })),
    {
      deadlineMs: 1000,
    },
  );
  queue.start();
  queue.add('slow', 'changed');
  await pass(10);
  queue.add('slow', 'changed again');
  queue.add('quick', 'changed');
  await pass(2000);
  expect(keys()).toEqual(['slow', 'quick']);
  expect(runs.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  await pass(4000);
  expect(keys()).toEqual(['slow', 'quick', 'slow']);
});

test('closing waits for the running key, and starts no other', async () => {
  const { queue, keys } = queueOf(() => sleep(100).then(() => ({ next: 'retry' })));
  queue.start();
  queue.add('a', 'changed');
  queue.add('b', 'changed');
  await pass(10);
  const closed = jest.fn();
  void queue.close().then(closed);
  await pass(50);
  expect(closed).not.toHaveBeenCalled();
  await pass(1000);
  expect(closed).toHaveBeenCalled();
  expect(keys()).toEqual(['a']);
  expect(jest.getTimerCount()).toBe(0);
});

test('under any traffic: one run per key, no more than the workers, no change lost, every failure retried', async () => {
  const step = fc.record({
    key: fc.constantFrom('a', 'b', 'c', 'd'),
    priority: fc.constantFrom('change' as const, 'sweep' as const),
    thenMs: fc.integer({ min: 0, max: 30 }),
  });
  const behaviour = fc.record({ ms: fc.integer({ min: 0, max: 40 }), fails: fc.boolean() });
  await fc.assert(
    fc.asyncProperty(
      fc.array(step, { maxLength: 30, size: 'max' }),
      fc.array(behaviour, { maxLength: 30, size: 'max' }),
      fc.integer({ min: 1, max: 3 }),
      async (steps, behaviours, concurrency) => {
        const script = [...behaviours];
        const running = new Set<string>();
        const owed = new Set<string>();
        const faults: string[] = [];
        const { queue } = queueOf(
          async ({ key }) => {
            if (running.has(key)) faults.push(`${key} ran twice at once`);
            if (running.add(key).size > concurrency) faults.push('too many workers');
            owed.delete(key);
            const { ms, fails } = script.shift() ?? { ms: 0, fails: false };
            await sleep(ms);
            running.delete(key);
            if (fails) owed.add(key);
            return { next: fails ? 'retry' : 'rest' };
          },
          { concurrency, maxBackoffMs: 200 },
        );
        queue.start();
        for (const { key, priority, thenMs } of steps) {
          owed.add(key);
          queue.add(key, priority, priority);
          await pass(thenMs);
        }
        await pass(20_000);
        expect({ faults, owed: [...owed], idle: queue.idle }).toEqual({ faults: [], owed: [], idle: true });
      },
    ),
    { seed: 1, numRuns: 150 },
  );
});
