import { indexBy, keyOf, StatefulSet, view, type Cache, type KubeObject } from '@stowage/reconcile';
import { Claims, withOurAnnotations, type Claim } from './claim.ts';
import { TOPOLVM } from './keys.ts';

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
const claimsByNamespace = indexBy(Claims, ({ metadata }) => metadata.namespace);
const claimsByStem = indexBy(Claims, (claim) => beside(claim.metadata, stemOf(claim) ?? ''));

export function setOf(claim: Claim, cache: Cache): KubeObject | undefined {
  const stem = stemOf(claim);
  return stem ? cache.find(setsByStem, beside(claim.metadata, stem))[0] : undefined;
}

/** The claims whose size a new one is to match. */
export function peersOf(claim: Claim, set: KubeObject | undefined, cache: Cache, now: Date): Claim[] {
  const { creationTimestamp } = claim.metadata;
  const isNew =
    claim.beganEmpty && !claim.lastGrowth && now.getTime() - Date.parse(creationTimestamp) < NEW_FOR_MS;
  // Replicas may fill unevenly, so a later growth is that peer's own.
  return (isNew ? groupOf(claim, set, cache) : []).filter(
    ({ volumeName, lastGrowth }) => volumeName && (lastGrowth?.time ?? '') <= creationTimestamp,
  );
}

/** Those that share the label which topolvm's annotation names, or else those of its template. */
function groupOf(claim: Claim, set: KubeObject | undefined, cache: Cache): Claim[] {
  const { namespace = '', annotations } = claim.metadata;
  const key = annotations?.[TOPOLVM.groupBy] ?? '';
  const value = claim.labels?.[key];
  if (value) return cache.find(claimsByNamespace, namespace).filter(({ labels }) => labels?.[key] === value);
  return set ? cache.find(claimsByStem, beside(claim.metadata, stemOf(claim) ?? '')) : [];
}

function stemOf({ metadata }: Claim): string | undefined {
  return /^(.+)-(0|[1-9]\d*)$/.exec(metadata.name)?.[1];
}

function beside({ namespace }: KubeObject['metadata'], name: string): string {
  return keyOf({ namespace, name });
}
