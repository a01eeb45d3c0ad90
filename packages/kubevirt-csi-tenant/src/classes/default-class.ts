import { someOf, type KubeObject } from '@stowage/reconcile';
import type { ClassContext, Family } from './family.ts';
import { managedKeys } from './metadata.ts';

function isDefault<T extends KubeObject>(object: T, family: Family<T>): boolean {
  return titlesOf(object, family).length > 0;
}

/** Writes nothing on a class that is not the default. */
export async function demote<T extends KubeObject>(
  object: T,
  { family, api }: ClassContext<T>,
): Promise<void> {
  const annotations = Object.fromEntries(titlesOf(object, family).map((key) => [key, 'false']));
  if (isDefault(object, family))
    await api.patch<KubeObject>(family.kind, object, { metadata: { annotations } });
}

/** Takes the title from those of our classes that a bad entry or a failed step has left with it. */
export async function demoteRivals<T extends KubeObject>(
  chosen: string,
  context: ClassContext<T>,
): Promise<void> {
  const { family, entries, children } = context;
  for (const object of children.list(family.source)) {
    const { metadata } = object;
    const entry = entries.find(({ manifest }) => manifest.metadata.name === metadata.name);
    const setByTenant = managedKeys(metadata, 'annotations').includes(family.defaultAnnotations[0]);
    const setByHand = entry && entry.isDefault === undefined && !setByTenant;
    if (metadata.name !== chosen && !setByHand) await demote(object, context);
  }
}

export function warnOfSeveralDefaults<T extends KubeObject>(context: ClassContext<T>): void {
  const { family, cache, children, findings } = context;
  if (!children.list(family.source).some((object) => isDefault(object, family))) return;
  const defaults = cache
    .list(family.source)
    .filter((object) => family.competes(object) && isDefault(object, family));
  const names = someOf(defaults.map(({ metadata }) => metadata.name));
  if (defaults.length > 1)
    findings.warn('SeveralDefaults', `More than one ${family.kind.kind} is the default: ${names}`);
}

/** The annotations that make the class the default. */
function titlesOf<T extends KubeObject>({ metadata }: T, { defaultAnnotations }: Family<T>): string[] {
  return defaultAnnotations.filter((key) => metadata.annotations?.[key] === 'true');
}
