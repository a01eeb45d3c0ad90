import type { KubeObject } from '@stowage/reconcile';
import type { Entry } from './family.ts';

/**
 * Settles what entries dispute: the first to give a name has it, and the first sound one to ask is the default.
 * The default comes last in the result, so that the others give the title up before it takes it.
 */
export function resolveConflicts<T extends KubeObject>(entries: readonly Entry<T>[]): Entry<T>[] {
  const holders = new Map<string, string>();
  const others: Entry<T>[] = [];
  let chosen: Entry<T> | undefined;
  for (const entry of entries) {
    const { path, manifest, isDefault, problems, warnings } = entry;
    const holder = holders.get(manifest.metadata.name);
    holders.set(manifest.metadata.name, holder ?? path);
    if (holder) {
      others.push({ ...entry, problems: [...problems, `${path} names the same class as ${holder}`] });
    } else if (!isDefault || problems.length > 0) {
      others.push(entry);
    } else if (chosen) {
      const message = `${path}.isDefaultClass is overruled: ${chosen.path} is the default`;
      others.push({
        ...entry,
        isDefault: false,
        warnings: [...warnings, { reason: 'DefaultOverruled', message }],
      });
    } else {
      chosen = entry;
    }
  }
  return chosen ? [...others, chosen] : others;
}
