import { EventEmitter, once } from 'node:events';

/** Something to do that needs room, and some things to itself. */
export interface Work {
  weight: number;
  excludes: readonly string[];
  /** After `makeRoom`, it counts as weightless. */
  start: (makeRoom: () => void) => Promise<void>;
}

/**
 * Starts each as soon as there is room, and no earlier one that shares an exclusion is left. One that is heavier than
 * the limit runs alone. After a failure no more is started, and it rejects once the rest have ended.
 */
export async function schedule(all: readonly Work[], limit: number): Promise<void> {
  const waiting = new Set(all);
  const weights = new Map<Work, number>();
  const failures: unknown[] = [];
  const news = new EventEmitter();

  const start = async (work: Work): Promise<void> => {
    waiting.delete(work);
    weights.set(work, work.weight);
    const makeRoom = (): void => {
      weights.set(work, 0);
      news.emit('room');
    };
    await work.start(makeRoom).catch((error: unknown) => failures.push(error));
    weights.delete(work);
    news.emit('room');
  };
  for (;;) {
    const taken = new Set([...weights.keys()].flatMap(({ excludes }) => excludes));
    for (const work of failures.length > 0 ? [] : waiting) {
      const isFree = !work.excludes.some((key) => taken.has(key));
      work.excludes.forEach((key) => taken.add(key));
      if (!isFree) continue;
      const load = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
      if (load > 0 && load + work.weight > limit) break;
      void start(work);
    }
    if (weights.size === 0) break;
    await once(news, 'room');
  }
  if (failures.length > 0) throw failures[0];
}
