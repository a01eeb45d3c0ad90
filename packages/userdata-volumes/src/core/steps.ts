import { isOutdated, originMarks, pointsAt } from '@stowage/claims';
import {
  hasFinalizer,
  isTerminating,
  type Manifest,
  type PersistentVolume,
  type PersistentVolumeClaim,
} from '@stowage/reconcile';
import type { UserVolumeReceipt } from '../api.ts';
import { metadataDue, type MetadataPatch } from './claim-metadata.ts';
import { CLOSED } from './closing.ts';
import { asksFor, isAnnotatedUnchecked, type Requester } from './facts.ts';
import {
  hasOurFinalizer,
  isFirstClaim,
  isOurs,
  isReplaceable,
  recordedVolumes,
  refusalOf,
  requestersOf,
  volumeBehind,
  type Home,
} from './home.ts';
import {
  ADOPTED_CLAIM,
  AWAITS_VOLUME,
  cameWith,
  FIRST_VOLUME,
  homeAnnotations,
  homeKeyOf,
  IN_USE,
  LAST_USED,
  ownerAt,
} from './keys.ts';
import { isMoving } from './moves.ts';
import { firstClaimSpec } from './pool.ts';
import { protectVolume, recordVolume } from './protecting.ts';
import { growthTo, sizeFor } from './sizes.ts';
import { misboundClaim, surplusClaim } from './surplus-claims.ts';
import {
  annotationsFrom,
  hasAnnotations,
  isInUse,
  returningClaimSpec,
  unfinishedGrowth,
  type Annotations,
} from './volume-annotations.ts';

/** One write. The cluster is safe after each, and the next follows from the cluster alone. */
export type Step =
  | {
      action: 'recordVolume' | 'retainVolume' | 'annotateVolume';
      volume: PersistentVolume;
      notes: Annotations;
    }
  | { action: 'parkVolume' | 'writeReceipt' | 'eraseVolume'; volume: PersistentVolume }
  | { action: 'deleteReceipt'; receipt: UserVolumeReceipt }
  | {
      action: 'addRequesterFinalizer' | 'removeRequesterFinalizer' | 'annotateUnchecked';
      requester: Requester;
    }
  | {
      action: 'removeClaimFinalizer' | 'deleteSurplusClaim' | 'correctClaim' | 'deleteMisboundClaim';
      claim: PersistentVolumeClaim;
    }
  | { action: 'createClaim'; requester: Requester; manifest: Manifest<PersistentVolumeClaim> }
  | { action: 'handOver'; volume: PersistentVolume; claim: PersistentVolumeClaim; notes: Annotations }
  | { action: 'patchClaim'; claim: PersistentVolumeClaim; metadata: MetadataPatch }
  | { action: 'annotateUse'; volume: PersistentVolume; inUse: boolean }
  | { action: 'growClaim'; claim: PersistentVolumeClaim; size: string };

/** The order is the safety: no finalizer or claim goes while a volume is left to protect. */
export function nextStep(home: Home): Step | undefined {
  // Both volumes are the move's until it has ended. It gives way to the deletion of a claim that nobody wants.
  if (recordedVolumes(home).some(isMoving)) return deleteSurplus(home);
  return (
    recordVolume(home) ??
    protectVolume(home) ??
    deleteMisbound(home) ??
    purge(home) ??
    writeReceipt(home) ??
    annotateUnchecked(home) ??
    holdRequesters(home) ??
    removeFinalizers(home) ??
    patchClaim(home) ??
    annotateFromClaim(home) ??
    deleteSurplus(home) ??
    correctClaim(home) ??
    handOver(home) ??
    createClaim(home) ??
    annotateUse(home) ??
    grow(home)
  );
}

function deleteMisbound(home: Home): Step | undefined {
  const claim = misboundClaim(home);
  return claim && { action: 'deleteMisboundClaim', claim };
}

/** The receipt goes while the record still stands, so that the user is at no moment lost, and nothing is left to do after. */
function purge(home: Home): Step | undefined {
  const { volume, receipt, erasure, obstacle, contested, claims } = home;
  if (!volume || !erasure || erasure.problem || obstacle?.reason !== CLOSED || contested) return undefined;
  if (claims.some((claim) => isOurs(home, claim))) return undefined;
  return receipt ? { action: 'deleteReceipt', receipt } : { action: 'eraseVolume', volume };
}

function writeReceipt({ volume, receipt }: Home): Step | undefined {
  return volume && volume.metadata.name !== receipt?.spec.volumeName
    ? { action: 'writeReceipt', volume }
    : undefined;
}

function annotateUnchecked(home: Home): Step | undefined {
  const requester = home.requesters.find(
    (requester) => !isAnnotatedUnchecked(requester) && refusalOf(home, requester)?.reason === 'Unchecked',
  );
  return requester && { action: 'annotateUnchecked', requester };
}

/** If a first claim's requesters all vanished with their namespace, nothing trustworthy would say whose it was. */
function holdRequesters(home: Home): Step | undefined {
  const requester = requestersToHold(home).find(
    (requester) => !hasOurFinalizer(requester) && !isTerminating(requester.object),
  );
  return requester && { action: 'addRequesterFinalizer', requester };
}

/** The requesters that must stay to vouch for a first claim, be it there or about to be made. */
function requestersToHold(home: Home): Requester[] {
  const { claim, volume, obstacle, queue, requesters } = home;
  if (!claim) return volume || obstacle ? [] : queue.slice(0, 1);
  if (!isFirstClaim(home, claim)) return [];
  const staying = requestersOf(home, claim.metadata);
  // Those that are leaving may go once one that stays can vouch without them.
  if (isFirstClaim({ ...home, requesters: staying }, claim)) return staying;
  return requesters.filter((requester) => asksFor(requester, claim.metadata));
}

function removeFinalizers(home: Home): Step | undefined {
  // One that nobody vouches for keeps the finalizer, as a restore may yet bring its requester back. A first claim that
  // is going has no volume here; should it bind just now, the write meets a conflict.
  const claim = home.claims.find((claim) => {
    const volume = volumeBehind(home, claim);
    const isDone = isTerminating(claim) || (volume !== undefined && homeKeyOf(volume) !== undefined);
    return hasFinalizer(claim, FIRST_VOLUME) && (homeKeyOf(claim) ?? home.key) === home.key && isDone;
  });
  if (claim) return { action: 'removeClaimFinalizer', claim };
  const needed = requestersToHold(home);
  const requester = home.requesters.find(
    (requester) => hasOurFinalizer(requester) && !needed.includes(requester),
  );
  return requester && { action: 'removeRequesterFinalizer', requester };
}

function patchClaim(home: Home): Step | undefined {
  for (const claim of home.claims) {
    const metadata = metadataDue(home, claim);
    if (metadata) return { action: 'patchClaim', claim, metadata };
  }
  return undefined;
}

function annotateFromClaim(home: Home): Step | undefined {
  const { volume, claim } = home;
  if (!volume || !claim || !pointsAt(volume, claim)) return undefined;
  const notes = annotationsFrom(home, volume, claim);
  return hasAnnotations(volume, notes) ? undefined : { action: 'annotateVolume', volume, notes };
}

function deleteSurplus(home: Home): Step | undefined {
  const claim = surplusClaim(home);
  return claim && { action: 'deleteSurplusClaim', claim };
}

/** A first claim that has no volume follows a change of the pool's template, or of the size that is asked for. */
function correctClaim(home: Home): Step | undefined {
  const { pool, claim, queue, provisioning } = home;
  if (!pool || !claim || provisioning || isTerminating(claim) || !isFirstClaim(home, claim)) return undefined;
  if (!queue.some((requester) => asksFor(requester, claim.metadata))) return undefined;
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
  const notes = { ...annotationsFrom(home, volume, claim), ...unfinishedGrowth(volume), ...adoption };
  return { action: 'handOver', volume, claim, notes };
}

function createClaim(home: Home): Step | undefined {
  const { key, pool, volume, claim, queue, obstacle } = home;
  const [requester] = queue;
  if (!pool || !requester || claim || obstacle) return undefined;
  const size = sizeFor(home, pool, requester.claim);
  const metadata = {
    ...requester.claim,
    labels: home.offerLabel,
    annotations: homeAnnotations(ownerAt(key)),
  };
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
  return { action: 'createClaim', requester, manifest };
}

function annotateUse(home: Home): Step | undefined {
  const { volume, claim } = home;
  const inUse = isInUse(home);
  // Parking will note the end, in the same write.
  if (!volume || (!inUse && claim && isTerminating(claim))) return undefined;
  const noted = volume.metadata.annotations?.[LAST_USED] === IN_USE;
  return inUse === noted ? undefined : { action: 'annotateUse', volume, inUse };
}

function grow(home: Home): Step | undefined {
  const { pool, claim, obstacle } = home;
  if (!pool || !claim || obstacle || isTerminating(claim)) return undefined;
  const size = sizeFor(home, pool, claim.metadata);
  return growthTo(home, claim, size) === 'growable' ? { action: 'growClaim', claim, size } : undefined;
}
