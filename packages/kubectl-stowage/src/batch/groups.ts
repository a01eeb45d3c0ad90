// Which claims move together, and in what order.
import { isReady, type Consumer } from '@stowage/claims';
import { keyOf, type PersistentVolumeClaim, type Pod } from '@stowage/reconcile';

/** A claim, and what mounts it. */
export interface Member {
  claim: PersistentVolumeClaim;
  consumers: readonly Consumer[];
  pods: readonly Pod[];
  unfinished?: unknown;
}

/**
 * The claims that share a pod, at any remove. One that is made to be shared, and is, stays by itself, or it would
 * take all its workloads' other claims along.
 */
export function groupsOf<T extends Member>(members: readonly T[]): T[][] {
  const linked = members.filter((member) => !isWidelyShared(member));
  const unplaced = new Map(linked.map((member) => [keyOf(member.claim.metadata), member]));
  const groups = members.filter(isWidelyShared).map((member) => [member]);
  for (const [key, first] of unplaced) {
    const group = [first];
    unplaced.delete(key);
    for (const { claim, consumers } of group)
      for (const name of consumers.flatMap(({ claims }) => claims)) {
        const other = keyOf({ ...claim.metadata, name });
        const member = unplaced.get(other);
        if (member && unplaced.delete(other)) group.push(member);
      }
    groups.push(group);
  }
  return groups.sort(byUrgency);
}

/** Groups that share one of these never move at the same time. */
export function workloadsOf(group: readonly Member[]): string[] {
  const keys = group.flatMap(({ claim, consumers }) =>
    consumers.map(({ workload: name }) => keyOf({ ...claim.metadata, name })),
  );
  return [...new Set(keys)];
}

/** A StatefulSet whose several replicas all mount the claim. */
export function sharingSetOf({ consumers }: Member): Consumer | undefined {
  return consumers.find(({ set, template }) => !template && (set?.spec?.replicas ?? 0) > 1);
}

function isWidelyShared(member: Member): boolean {
  const isForMany = (member.claim.spec?.accessModes ?? []).some((mode) => mode.endsWith('Many'));
  return (isForMany && member.consumers.length > 1) || sharingSetOf(member) !== undefined;
}

/** What is under way comes first, then what is down anyway. The rest go as in a rollout, the highest ordinal first. */
function byUrgency(a: readonly Member[], b: readonly Member[]): number {
  const rank = (group: readonly Member[]): number =>
    group.some(({ unfinished }) => unfinished) ? 0 : group.some(({ pods }) => pods.some(isReady)) ? 2 : 1;
  const ordinal = ([first]: readonly Member[]): number =>
    first?.consumers.some(({ template }) => template)
      ? Number(first.claim.metadata.name.split('-').at(-1))
      : 0;
  return rank(a) - rank(b) || ordinal(b) - ordinal(a);
}
