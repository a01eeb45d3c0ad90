/** Something to do that needs room, and some things to itself. */
export interface Work {
  weight: number;
  excludes: readonly string[];
  start: () => Promise<void>;
}

/**
 * Starts each as soon as there is room, and no earlier one that shares an exclusion is left. One that is heavier than
 * the limit runs alone. After a failure no more is started, and it rejects once the rest have ended.
 */
export async function schedule(all: readonly Work[], limit: number): Promise<void> {
  const waiting = new Set(all);
  const running = new Map<Work, Promise<void>>();
  const failures: unknown[] = [];
  do {
    const taken = new Set([...running.keys()].flatMap(({ excludes }) => excludes));
    let load = [...running.keys()].reduce((sum, { weight }) => sum + weight, 0);
    for (const work of failures.length > 0 ? [] : waiting) {
      const isFree = !work.excludes.some((key) => taken.has(key));
      work.excludes.forEach((key) => taken.add(key));
      if (!isFree) continue;
      if (load > 0 && load + work.weight > limit) break;
      load += work.weight;
      waiting.delete(work);
      const ended = work.start().catch((error: unknown) => void failures.push(error));
      running.set(
        work,
        ended.then(() => void running.delete(work)),
      );
    }
    if (running.size > 0) await Promise.race(running.values());
  } while (running.size > 0 || (waiting.size > 0 && failures.length === 0));
  if (failures.length > 0) throw failures[0];
}
