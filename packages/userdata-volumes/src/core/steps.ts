import { claimSpecFor, growthOf, isLarger, pointsAt, type Growth } from '@stowage/claims';
import {
  hasFinalizer,
  isTerminating,
  type Manifest,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Ref,
} from '@stowage/reconcile';
import { asksFor, type Asker } from './facts.ts';
import {
  isFirstClaim,
  isGuarded,
  isOurs,
  isReplaceable,
  keepersOf,
  mayEnter,
  podsOn,
  recordedVolumes,
  volumeBehind,
  type Home,
} from './home.ts';
import { isInUse, marksDue, type ClaimMarks } from './marking.ts';
import {
  AWAITS_VOLUME,
  cameWith,
  FIRST_VOLUME,
  IN_USE,
  LAST_USED,
  markedKey,
  marksFor,
  ownerAt,
} from './marks.ts';
import { defaultSize, firstClaimSpec, type Pool } from './pool.ts';

/** One write. The cluster is safe after each, and the next follows from the cluster alone. */
export type Step =
  | { action: 'recordVolume' | 'secureVolume' | 'writeReceipt'; volume: PersistentVolume }
  | { action: 'guardAsker' | 'unguardAsker'; asker: Asker }
  | { action: 'unguardClaim' | 'giveUpClaim'; claim: PersistentVolumeClaim }
  | { action: 'createClaim'; asker: Asker; manifest: Manifest<PersistentVolumeClaim> }
  | { action: 'handOver'; volume: PersistentVolume; claim: PersistentVolumeClaim }
  | { action: 'markClaim'; claim: PersistentVolumeClaim; metadata: ClaimMarks }
  | { action: 'noteUse'; volume: PersistentVolume; inUse: boolean }
  | { action: 'growClaim'; claim: PersistentVolumeClaim; size: string };

/** The order is the safety: no finalizer or claim goes while a volume is left to protect. */
export function nextStep(home: Home): Step | undefined {
  return (
    protectVolume(home) ??
    guardAskers(home) ??
    unguard(home) ??
    mark(home) ??
    giveUp(home) ??
    provide(home) ??
    noteUse(home) ??
    grow(home)
  );
}

function protectVolume(home: Home): Step | undefined {
  const { claims, volume, receipt } = home;
  const [first] = claims
    .filter((claim) => isFirstClaim(home, claim))
    .flatMap((claim) => volumeBehind(home, claim) ?? []);
  if (first) return { action: 'recordVolume', volume: first };
  const exposed = recordedVolumes(home).find(({ spec }) =>
    spec?.claimRef?.uid ? spec.persistentVolumeReclaimPolicy !== 'Retain' : !home.contested,
  );
  if (exposed) return { action: 'secureVolume', volume: exposed };
  if (volume && volume.metadata.name !== receipt?.spec.volumeName) return { action: 'writeReceipt', volume };
  return undefined;
}

/** If a first claim's askers all vanished with their namespace, nothing trustworthy would say whose it was. */
function guardAskers(home: Home): Step | undefined {
  const asker = witnesses(home).find((asker) => !isGuarded(asker) && !isTerminating(asker.object));
  return asker && { action: 'guardAsker', asker };
}

/** The askers that must stay to vouch for a first claim, be it there or about to be made. */
function witnesses(home: Home): Asker[] {
  const { claim, volume, obstacle, queue, askers } = home;
  if (!claim) return volume || obstacle ? [] : queue.slice(0, 1);
  if (!isFirstClaim(home, claim)) return [];
  const keepers = keepersOf(home, claim.metadata);
  // Those that are leaving may go once one that stays can vouch without them.
  if (isFirstClaim({ ...home, askers: keepers }, claim)) return keepers;
  return askers.filter((asker) => asksFor(asker, claim.metadata));
}

function unguard(home: Home): Step | undefined {
  // A claim that is still a first claim here has no volume. Should it bind just now, the write meets a conflict.
  const claim = home.claims.find(
    (claim) =>
      hasFinalizer(claim, FIRST_VOLUME) &&
      (markedKey(claim) ?? home.key) === home.key &&
      (!isFirstClaim(home, claim) || isTerminating(claim)),
  );
  if (claim) return { action: 'unguardClaim', claim };
  const needed = witnesses(home);
  const asker = home.askers.find((asker) => isGuarded(asker) && !needed.includes(asker));
  return asker && { action: 'unguardAsker', asker };
}

function mark(home: Home): Step | undefined {
  for (const claim of home.claims) {
    const metadata = marksDue(home, claim);
    if (metadata) return { action: 'markClaim', claim, metadata };
  }
  return undefined;
}

function giveUp(home: Home): Step | undefined {
  const claim = home.claims.find(
    (claim) =>
      isOurs(home, claim) &&
      !isTerminating(claim) &&
      !isNeeded(home, claim) &&
      podsOn(home, claim).length === 0,
  );
  return claim && { action: 'giveUpClaim', claim };
}

function isNeeded(home: Home, claim: PersistentVolumeClaim): boolean {
  const { key, volume, pool, queue } = home;
  const askedFor = keepersOf(home, claim.metadata).length > 0;
  // Until a person has chosen among the volumes, none of their claims is surplus.
  if (recordedVolumes(home).length > 1) return askedFor;
  if (claim !== home.claim || isReplaceable(home, claim)) return false;
  if (askedFor) return true;
  if (!volume || !pointsAt(volume, claim) || queue.length > 0) return false;
  // The platform that an adopted claim comes from may go on using it, until the user first asks here.
  return cameWith(key, volume, claim) || (pool?.retainClaims === true && mayEnter(home, claim.metadata));
}

function provide(home: Home): Step | undefined {
  const { key, pool, volume, claim, queue, obstacle } = home;
  const [asker] = queue;
  if (!pool || !asker || obstacle) return undefined;
  if (claim) {
    const due = volume && !pointsAt(volume, claim) && !isReplaceable(home, claim);
    return due && !isTerminating(claim) ? { action: 'handOver', volume, claim } : undefined;
  }

  const metadata = { ...asker.claim, labels: home.offerLabel, annotations: marksFor(ownerAt(key)) };
  const manifest = volume
    ? {
        metadata: { ...metadata, annotations: { ...metadata.annotations, [AWAITS_VOLUME]: 'true' } },
        spec: claimSpecFor(volume),
      }
    : {
        metadata: { ...metadata, finalizers: [FIRST_VOLUME] },
        spec: firstClaimSpec(pool, sizeFor(home, pool, asker.claim)),
      };
  return { action: 'createClaim', asker, manifest };
}

function noteUse(home: Home): Step | undefined {
  const { volume } = home;
  const inUse = isInUse(home);
  const noted = volume?.metadata.annotations?.[LAST_USED] === IN_USE;
  return volume && inUse !== noted ? { action: 'noteUse', volume, inUse } : undefined;
}

function grow(home: Home): Step | undefined {
  const { pool, claim, obstacle } = home;
  if (!pool || !claim || obstacle || isTerminating(claim)) return undefined;
  const size = sizeFor(home, pool, claim.metadata);
  return growthTo(home, claim, size) === 'growable' ? { action: 'growClaim', claim, size } : undefined;
}

export function growthTo({ classes }: Home, claim: PersistentVolumeClaim, size: string): Growth {
  const storageClass = classes.find(({ metadata }) => metadata.name === claim.spec?.storageClassName);
  return growthOf(claim, size, storageClass);
}

/** The most that any of the claim's askers wants. */
function sizeFor({ queue }: Home, pool: Pool, claim: Ref): string {
  return queue
    .filter((asker) => asksFor(asker, claim))
    .map(({ size }) => size?.trim() ?? defaultSize(pool).trim())
    .reduce((most, size) => (isLarger(size, most) ? size : most), '0');
}
