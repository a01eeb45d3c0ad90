import { keyOf, type Context, type Index, type KubeObject } from '@stowage/reconcile';

/**
 * Names the objects that the indexes file under a value. An empty answer is about to justify a deletion, so the
 * server confirms it.
 */
export async function dependentsOf(
  value: string,
  indexes: readonly Index[],
  { cache, api }: Context,
): Promise<string[]> {
  const served = indexes.filter(({ view }) => cache.isServed(view));
  const cached = served.flatMap((index) => namesOf(index, cache.find(index, value)));
  if (cached.length > 0) return cached;
  const live = served.map(async (index) => {
    const objects = await api.list(index.view.of);
    const dependents = objects.filter((object) => index.valuesOf(object).includes(value));
    return namesOf(index, dependents);
  });
  return (await Promise.all(live)).flat();
}

function namesOf({ view }: Index, objects: KubeObject[]): string[] {
  return objects.map(({ metadata }) => `${view.of.kind} ${keyOf(metadata)}`);
}
