import {
  classNameOf,
  growthOf,
  isLarger,
  isOutdated,
  originMarks,
  pointsAt,
  type Growth,
} from '@stowage/claims';
import {
  hasFinalizer,
  isTerminating,
  type Manifest,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Ref,
} from '@stowage/reconcile';
import { asksFor, isBarred, type Asker } from './facts.ts';
import { misboundClaim, surplusClaim } from './giving-up.ts';
import {
  isFirstClaim,
  isGuarded,
  isReplaceable,
  keepersOf,
  refusalOf,
  volumeBehind,
  type Home,
} from './home.ts';
import { marksDue, type ClaimMarks } from './marking.ts';
import {
  ADOPTED_CLAIM,
  AWAITS_VOLUME,
  cameWith,
  FIRST_VOLUME,
  IN_USE,
  LAST_USED,
  markedKey,
  marksFor,
  ownerAt,
} from './marks.ts';
import { hasNotes, isInUse, notesOn, returningClaimSpec, unfinishedGrowth, type Notes } from './notes.ts';
import { defaultSize, firstClaimSpec, type Pool } from './pool.ts';
import { protectVolume, recordVolume } from './protecting.ts';

/** One write. The cluster is safe after each, and the next follows from the cluster alone. */
export type Step =
  | { action: 'recordVolume' | 'retainVolume' | 'noteOnVolume'; volume: PersistentVolume; notes: Notes }
  | { action: 'parkVolume' | 'writeReceipt'; volume: PersistentVolume }
  | { action: 'guardAsker' | 'unguardAsker' | 'barAsker'; asker: Asker }
  | {
      action: 'unguardClaim' | 'giveUpClaim' | 'correctClaim' | 'deleteMisboundClaim';
      claim: PersistentVolumeClaim;
    }
  | { action: 'createClaim'; asker: Asker; manifest: Manifest<PersistentVolumeClaim> }
  | { action: 'handOver'; volume: PersistentVolume; claim: PersistentVolumeClaim; notes: Notes }
  | { action: 'markClaim'; claim: PersistentVolumeClaim; metadata: ClaimMarks }
  | { action: 'noteUse'; volume: PersistentVolume; inUse: boolean }
  | { action: 'growClaim'; claim: PersistentVolumeClaim; size: string };

/** The order is the safety: no finalizer or claim goes while a volume is left to protect. */
export function nextStep(home: Home): Step | undefined {
  return (
    recordVolume(home) ??
    protectVolume(home) ??
    deleteMisbound(home) ??
    writeReceipt(home) ??
    barAsker(home) ??
    guardAskers(home) ??
    unguard(home) ??
    mark(home) ??
    noteClaim(home) ??
    giveUp(home) ??
    correctClaim(home) ??
    handOver(home) ??
    createClaim(home) ??
    noteUse(home) ??
    grow(home)
  );
}

function deleteMisbound(home: Home): Step | undefined {
  const claim = misboundClaim(home);
  return claim && { action: 'deleteMisboundClaim', claim };
}

function writeReceipt({ volume, receipt }: Home): Step | undefined {
  return volume && volume.metadata.name !== receipt?.spec.volumeName
    ? { action: 'writeReceipt', volume }
    : undefined;
}

function barAsker(home: Home): Step | undefined {
  const asker = home.askers.find(
    (asker) => !isBarred(asker) && refusalOf(home, asker)?.reason === 'Unchecked',
  );
  return asker && { action: 'barAsker', asker };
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
  // One that nobody vouches for keeps the finalizer, as a restore may yet bring its asker back. A first claim that
  // is going has no volume here; should it bind just now, the write meets a conflict.
  const claim = home.claims.find((claim) => {
    const volume = volumeBehind(home, claim);
    const isDone = isTerminating(claim) || (volume !== undefined && markedKey(volume) !== undefined);
    return hasFinalizer(claim, FIRST_VOLUME) && (markedKey(claim) ?? home.key) === home.key && isDone;
  });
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

function noteClaim(home: Home): Step | undefined {
  const { volume, claim } = home;
  if (!volume || !claim || !pointsAt(volume, claim)) return undefined;
  const notes = notesOn(home, volume, claim);
  return hasNotes(volume, notes) ? undefined : { action: 'noteOnVolume', volume, notes };
}

function giveUp(home: Home): Step | undefined {
  const claim = surplusClaim(home);
  return claim && { action: 'giveUpClaim', claim };
}

/** A first claim that has no volume follows a change of the pool's template, or of the size that is asked for. */
function correctClaim(home: Home): Step | undefined {
  const { pool, claim, queue, provisioning } = home;
  if (!pool || !claim || provisioning || isTerminating(claim) || !isFirstClaim(home, claim)) return undefined;
  if (!queue.some((asker) => asksFor(asker, claim.metadata))) return undefined;
  const spec = firstClaimSpec(pool, sizeFor(home, pool, claim.metadata));
  return isOutdated(claim, spec) ? { action: 'correctClaim', claim } : undefined;
}

/** To a claim that is asked for, or to the restored one that the volume came with. */
function handOver(home: Home): Step | undefined {
  const { key, volume, claim, queue, obstacle, contested } = home;
  if (!volume || !claim || obstacle || pointsAt(volume, claim)) return undefined;
  if (isTerminating(claim) || isReplaceable(home, claim)) return undefined;
  const adopted = cameWith(key, volume, claim);
  if (adopted ? contested : queue.length === 0) return undefined;
  const adoption = { [ADOPTED_CLAIM]: adopted ? claim.metadata.uid : null };
  const notes = { ...notesOn(home, volume, claim), ...unfinishedGrowth(volume), ...adoption };
  return { action: 'handOver', volume, claim, notes };
}

function createClaim(home: Home): Step | undefined {
  const { key, pool, volume, claim, queue, obstacle } = home;
  const [asker] = queue;
  if (!pool || !asker || claim || obstacle) return undefined;
  const size = sizeFor(home, pool, asker.claim);
  const metadata = { ...asker.claim, labels: home.offerLabel, annotations: marksFor(ownerAt(key)) };
  const spec = firstClaimSpec(pool, size);
  const manifest = volume
    ? {
        metadata: { ...metadata, annotations: { ...metadata.annotations, [AWAITS_VOLUME]: 'true' } },
        spec: returningClaimSpec(volume, size),
      }
    : {
        metadata: {
          ...metadata,
          annotations: { ...metadata.annotations, ...originMarks(spec) },
          finalizers: [FIRST_VOLUME],
        },
        spec,
      };
  return { action: 'createClaim', asker, manifest };
}

function noteUse(home: Home): Step | undefined {
  const { volume, claim } = home;
  const inUse = isInUse(home);
  // Parking will note the end, in the same write.
  if (!volume || (!inUse && claim && isTerminating(claim))) return undefined;
  const noted = volume.metadata.annotations?.[LAST_USED] === IN_USE;
  return inUse === noted ? undefined : { action: 'noteUse', volume, inUse };
}

function grow(home: Home): Step | undefined {
  const { pool, claim, obstacle } = home;
  if (!pool || !claim || obstacle || isTerminating(claim)) return undefined;
  const size = sizeFor(home, pool, claim.metadata);
  return growthTo(home, claim, size) === 'growable' ? { action: 'growClaim', claim, size } : undefined;
}

export function growthTo({ classes }: Home, claim: PersistentVolumeClaim, size: string): Growth {
  const storageClass = classes.find(({ metadata }) => metadata.name === classNameOf(claim));
  return growthOf(claim, size, storageClass);
}

/** The most that any of the claim's askers wants. */
function sizeFor({ queue }: Home, pool: Pool, claim: Ref): string {
  return queue
    .filter((asker) => asksFor(asker, claim))
    .map(({ size }) => size?.trim() ?? defaultSize(pool).trim())
    .reduce((most, size) => (isLarger(size, most) ? size : most), '0');
}
