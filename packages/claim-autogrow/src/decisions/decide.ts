import { growthOf, isLarger, resizeRefusalOf } from '@stowage/claims';
import { isOfLargerFileSystem, NOT_REPORTED, SHARED_FILE_SYSTEM } from '@stowage/kubelet-stats';
import { timestamp, type StorageClass } from '@stowage/reconcile';
import type { Claim, LastGrowth } from '../claim.ts';
import { GROW, LAST_GROWTH } from '../keys.ts';
import { needsOf } from './needs.ts';
import type { Policy } from './policy.ts';
import type { Series } from './series.ts';
import { bytesIn, largest, Mi, quantity, smallest } from './sizes.ts';

/** Where a claim stands. With a `warning`, someone may have to act. Its words must not change from sample to sample. */
export interface Standing {
  state: string;
  warning?: string;
}

export interface Decision extends Standing {
  request?: { record: LastGrowth; cause: string };
}

/** A size that the claim may not pass, and where it stands once it needs to. */
export interface Bound extends Required<Standing> {
  size: string;
}

/** All that the decision rests on. */
export interface Facts {
  claim: Claim;
  policy: Policy;
  storageClass: StorageClass | undefined;
  /** Besides the policy's limit. */
  bounds: readonly Bound[];
  /** The replicas whose size a new claim is to match. */
  peers: readonly Claim[];
  isMoving: boolean;
  /** Another claim's volume is the same folder or disk. */
  sharesVolume: boolean;
  /** One for each pod on a node. */
  series: readonly Series[];
  /** By `performance.now()`. A sample that may be older says nothing of the file system as it is. */
  freshAfter: number;
  leadMs: number;
  now: Date;
}

interface Want extends Pick<LastGrowth, 'size' | 'fileSystem'> {
  cause: string;
}

export function decide(facts: Facts): Decision {
  const { claim, storageClass } = facts;
  if (isLarger(claim.request, claim.capacity)) return underWay(facts);
  if (!storageClass?.allowVolumeExpansion) {
    const warning = storageClass
      ? `StorageClass ${claim.className} does not set allowVolumeExpansion`
      : `It has no StorageClass that could expand it${claim.className && `: ${claim.className} does not exist`}`;
    return { state: 'ClassCannotGrow', warning };
  }
  if (isShared(facts)) return { state: 'SharedFileSystem', warning: SHARED_FILE_SYSTEM.message };
  const want = sizeOfPeers(facts) ?? sizeForUsage(facts);
  return 'state' in want ? want : withinBounds(want, facts);
}

export function isShared({ claim, series, sharesVolume }: Facts): boolean {
  const own = Math.max(bytesIn(claim.capacity), bytesIn(claim.request));
  return sharesVolume || series.some(({ answer }) => isOfLargerFileSystem(answer, own));
}

function underWay({ claim, storageClass, now }: Facts): Decision {
  const refusal = resizeRefusalOf(claim);
  if (!refusal) return { state: 'Growing' };
  const cause = `the storage refuses ${claim.request}: ${refusal}`;
  // Kubernetes lets a request come down only to more than the capacity.
  const size = quantity(bytesIn(claim.capacity) + 1, Mi, Math.ceil);
  const canTakeBack =
    recordOf(claim) && isLarger(claim.request, size) && growthOf(claim, size, storageClass) === 'growable';
  if (!canTakeBack) return { state: 'ResizeRefused', warning: `It does not grow, since ${cause}` };
  const record = { time: timestamp(now), size, refused: claim.request };
  return { state: 'Growing', request: { record, cause } };
}

function sizeOfPeers({ claim, peers, policy }: Facts): Want | undefined {
  // A request may yet be refused, and a capacity may have been rounded up.
  const wants = peers.map(({ metadata, request, capacity }) => ({
    size: smallest([{ size: request }, { size: capacity }, { size: policy.limit }]).size,
    cause: `its peer ${metadata.name} has ${capacity}`,
  }));
  return largest(wants.filter(({ size }) => isLarger(size, claim.capacity)));
}

function sizeForUsage(facts: Facts): Want | Standing {
  const { claim, policy, series, freshAfter, leadMs } = facts;
  if (claim.spec?.volumeMode === 'Block')
    return { state: 'BlockVolume', warning: 'A raw block volume has no file system to measure' };
  // Such a volume is often full by design.
  if (claim.spec?.accessModes?.every((mode) => mode === 'ReadOnlyMany')) return { state: 'ReadOnly' };
  const fresh = series.filter(({ answer, takenAfter }) => !answer.reason && takenAfter >= freshAfter);
  if (fresh.length === 0) return unmeasured(series);

  const needs = fresh.flatMap((one) => needsOf(one, policy, leadMs));
  if (needs.length === 0) return { state: 'Enough' };
  const before = recordOf(claim)?.fileSystem;
  const capacity = bytesIn(claim.capacity);
  const step = Math.max(policy.step.share * capacity, policy.step.bytes);
  const wants = needs
    // If the last growth did not add to it, nor will the next.
    .filter(({ resource, fileSystem }) => !before || fileSystem[resource] > before[resource])
    .map(({ share, cause, fileSystem }) => {
      const more = Math.max(step, share * Math.max(capacity, fileSystem.bytes));
      return { size: quantity(capacity + more, policy.unit, Math.ceil), cause, fileSystem };
    });
  const warning = `It has grown to ${claim.capacity}, but its file system has not followed. To try again, remove its annotation ${LAST_GROWTH}`;
  return largest(wants) ?? { state: 'FileSystemNotGrown', warning };
}

function unmeasured(series: readonly Series[]): Standing {
  if (series.length === 0) return { state: 'NotMounted' };
  const answers = series.map(({ answer }) => answer);
  if (answers.some(({ reason }) => !reason)) return { state: 'Measuring' };
  const failure = answers.find(({ reason }) => reason !== NOT_REPORTED.reason);
  return { state: failure?.reason ?? 'NotReported', warning: failure?.message };
}

function withinBounds({ size: wanted, cause, fileSystem }: Want, facts: Facts): Decision {
  const { claim, policy, now } = facts;
  const limit = {
    size: policy.limit,
    state: 'LimitReached',
    warning: `It needs to grow, but the annotation ${policy.limitFrom} is ${policy.limit}`,
  };
  const bound = smallest([limit, ...facts.bounds]);
  const size = isLarger(bound.size, wanted) ? wanted : bound.size;
  if (!isLarger(size, claim.capacity)) return { state: bound.state, warning: bound.warning };

  const refused = recordOf(claim)?.refused;
  if (refused && !isLarger(refused, size)) {
    const warning = `It needs to grow, but the storage has refused ${refused}. Set a lower ${GROW.limit}, or to try again, remove its annotation ${LAST_GROWTH}`;
    return { state: 'ResizeRefused', warning };
  }
  if (facts.isMoving) return { state: 'Moving', warning: 'It needs to grow, and waits for its move to end' };
  const last = Date.parse(claim.lastGrowth?.time ?? '');
  // In either direction, so that a leader with a wrong clock cannot stop growth for years.
  if (Math.abs(now.getTime() - last) < policy.pauseMs) {
    const until = timestamp(new Date(last + policy.pauseMs));
    return { state: 'Paused', warning: `It needs to grow, but ${GROW.pause} lasts until ${until}` };
  }
  return { state: 'Growing', request: { record: { time: timestamp(now), size, fileSystem }, cause } };
}

/** The record of the claim's present request, unless someone else has changed that. */
function recordOf({ lastGrowth, request }: Claim): LastGrowth | undefined {
  return bytesIn(lastGrowth?.size) === bytesIn(request) ? lastGrowth : undefined;
}
