/** The items under each of their keys, in their order. */
export function groupBy<T>(items: Iterable<T>, keysOf: (item: T) => readonly string[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items)
    for (const key of new Set(keysOf(item))) {
      const group = groups.get(key) ?? [];
      groups.set(key, group);
      group.push(item);
    }
  return groups;
}
