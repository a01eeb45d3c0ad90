// What `--all` chooses.
import { type Templates } from '../templates/follow-claims.ts';
import { classNameOf, CLASS_ANNOTATION, isTiedTo, type Reader } from '@stowage/claims';
import { matchesLabels, Node, StatefulSet, StorageClass } from '@stowage/reconcile';
import type { Candidate } from '../selection/candidates.ts';
import type { MigrateFlags } from './flags.ts';

const IS_DEFAULT = 'storageclass.kubernetes.io/is-default-class';

export async function chosenAmong(
  reader: Reader,
  all: readonly Candidate[],
  flags: MigrateFlags,
): Promise<Candidate[]> {
  const { fromClass, fromNode, selector = {} } = flags;
  const nodes = fromNode ? await reader.list(Node) : [];
  const node = nodes.find(({ metadata }) => metadata.name === fromNode);
  if (fromNode && !node) throw new Error(`There is no node ${fromNode}`);
  const ofClass = all.filter(({ claim }) => classNameOf(claim) === (fromClass ?? classNameOf(claim)));
  // A class may be deleted before its claims have left it.
  if (fromClass && ofClass.length === 0 && !(await reader.get(StorageClass, { name: fromClass })))
    throw new Error(`There is no StorageClass ${fromClass}, and no claim names it`);
  return ofClass.filter(
    ({ claim, volume }) =>
      matchesLabels(claim, selector) && (!node || (volume && isTiedTo(volume, node, nodes))),
  );
}

/** Those whose next claim would be chosen. A template says nothing of a node. */
export async function chosenTemplates(
  reader: Reader,
  namespace: string | undefined,
  flags: MigrateFlags,
): Promise<Templates[]> {
  const { fromClass, fromNode, selector = {} } = flags;
  if (fromNode) return [];
  const isDefault =
    (await reader.get(StorageClass, { name: fromClass ?? '' }))?.metadata.annotations?.[IS_DEFAULT] ===
    'true';
  return (await reader.list(StatefulSet, { namespace })).map((set) => {
    const chosen = (set.spec?.volumeClaimTemplates ?? []).filter(({ metadata, spec }) => {
      const name = metadata?.annotations?.[CLASS_ANNOTATION] ?? spec?.storageClassName;
      const labels = { ...metadata?.labels, ...set.spec?.selector.matchLabels };
      const isOfClass = !fromClass || (name === undefined ? isDefault : name === fromClass);
      return isOfClass && matchesLabels({ metadata: { labels } }, selector);
    });
    return { set, names: chosen.flatMap(({ metadata }) => metadata?.name ?? []) };
  });
}
