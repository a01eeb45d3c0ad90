import { indexBy, keyOf, StatefulSet, view, type Cache, type KubeObject } from '@stowage/reconcile';
import { Claims, withOurAnnotations, type Claim } from './claim.ts';

const NEW_FOR_MS = 24 * 3_600_000;

/** A set's claims are named `<stem>-<ordinal>`. */
export const Sets = view(StatefulSet, {
  project: (set) => ({
    metadata: withOurAnnotations(set),
    stems: (set.spec?.volumeClaimTemplates ?? []).map(
      (claim) => `${claim.metadata?.name ?? ''}-${set.metadata.name}`,
    ),
  }),
});

const setsByStem = indexBy(Sets, ({ metadata, stems }) => stems.map((stem) => beside(metadata, stem)));
const claimsByGroup = indexBy(Claims, (claim) =>
  [claim.group, stemOf(claim)].flatMap((group) => (group ? beside(claim.metadata, group) : [])),
);

export function setOf(claim: Claim, cache: Cache): KubeObject | undefined {
  const stem = stemOf(claim);
  return stem ? cache.find(setsByStem, beside(claim.metadata, stem))[0] : undefined;
}

/** For a new replica's claim, the other claims of its template, or of its group under topolvm's annotations. */
export function peersOf(claim: Claim, set: KubeObject | undefined, cache: Cache, now: Date): Claim[] {
  const { creationTimestamp } = claim.metadata;
  const isNew =
    claim.beganEmpty && !claim.lastGrowth && now.getTime() - Date.parse(creationTimestamp) < NEW_FOR_MS;
  const group = isNew && (claim.group ?? (set && stemOf(claim)));
  if (!group) return [];
  // Replicas may fill unevenly, so a later growth is that peer's own.
  return cache
    .find(claimsByGroup, beside(claim.metadata, group))
    .filter(({ volumeName, lastGrowth }) => volumeName && (lastGrowth?.time ?? '') <= creationTimestamp);
}

function stemOf({ metadata }: Claim): string | undefined {
  return /^(.+)-(0|[1-9]\d*)$/.exec(metadata.name)?.[1];
}

function beside({ namespace }: KubeObject['metadata'], name: string): string {
  return keyOf({ namespace, name });
}
