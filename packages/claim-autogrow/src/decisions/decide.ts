import { isLarger } from '@stowage/claims';
import { isOfLargerFileSystem, NOT_REPORTED, SHARED_FILE_SYSTEM } from '@stowage/kubelet-stats';
import { timestamp, type StorageClass } from '@stowage/reconcile';
import type { Claim, LastGrowth } from '../claim.ts';
import { GROW, LAST_GROWTH } from '../keys.ts';
import { needsOf, type Need } from './needs.ts';
import type { Policy } from './policy.ts';
import type { Series } from './series.ts';
import { bytesIn, halvings, largest, quantity, smallest } from './sizes.ts';

/** Where a claim stands. With a `warning`, someone may have to act. Its words must not change from sample to sample. */
export interface Standing {
  state: string;
  warning?: string;
}

export interface Decision extends Standing {
  request?: Request;
}

export interface Request {
  record: LastGrowth;
  /** What to ask for in turn, while the API server denies it. */
  smaller: readonly string[];
  cause: string;
}

/** A size that the claim may not pass, and where it stands once it needs to. */
export interface Bound extends Required<Standing> {
  size: string;
}

export interface Obstacles {
  /** Besides the policy's limit. */
  bounds: readonly Bound[];
  isMoving: boolean;
  /** It is a folder of a share, or the same folder or disk as another claim's volume. */
  isShared: boolean;
}

/** All that the decision rests on. */
export interface Facts {
  claim: Claim;
  policy: Policy;
  storageClass: StorageClass | undefined;
  /** The replicas whose size a new claim is to match. */
  peers: readonly Claim[];
  /** One for each pod on a node. */
  series: readonly Series[];
  /** By `performance.now()`. A sample that may be older says nothing of the file system as it is. */
  freshAfter: number;
  leadMs: number;
  now: Date;
  /** Read only for a claim that is to grow, so that the others subscribe to less. Absent while the cache lags. */
  obstacles: () => Obstacles | undefined;
}

interface Want extends Pick<LastGrowth, 'size' | 'fileSystem'> {
  cause: string;
}

const SHARED: Standing = { state: 'SharedFileSystem', warning: SHARED_FILE_SYSTEM.message };

export function decide(facts: Facts): Decision {
  const { claim, storageClass } = facts;
  if (isLarger(claim.request, claim.capacity)) return underWay(facts);
  if (!storageClass?.allowVolumeExpansion) {
    const warning = storageClass
      ? `StorageClass ${claim.className} does not set allowVolumeExpansion`
      : `It has no StorageClass that could expand it${claim.className && `: ${claim.className} does not exist`}`;
    return { state: 'ClassCannotGrow', warning };
  }
  if (isOnLargerFileSystem(claim, facts.series)) return SHARED;
  const want = sizeOfPeers(facts) ?? sizeForUsage(facts);
  return 'state' in want ? want : withinBounds(want, facts);
}

export function isOnLargerFileSystem(claim: Claim, series: readonly Series[]): boolean {
  const own = Math.max(bytesIn(claim.capacity), bytesIn(claim.request));
  return series.some(({ answer }) => isOfLargerFileSystem(answer, own));
}

function underWay(facts: Facts): Decision {
  const { request, capacity, refusal } = facts.claim;
  if (!refusal) return { state: 'Growing' };
  const cause = `the storage refuses ${request}: ${refusal.message}`;
  if (!refusal.lowest || !recordOf(facts.claim))
    return { state: 'ResizeRefused', warning: `It does not grow, since ${cause}` };
  // The need is still there, and the storage may have a part of it.
  const { unit, limit } = facts.policy;
  const size = halvings(request, capacity, unit).find((half) => !isLarger(half, limit)) ?? refusal.lowest;
  return asking({ size, refused: request }, [], cause, facts);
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
  if (claim.mode === 'Block')
    return { state: 'BlockVolume', warning: 'A raw block volume has no file system to measure' };
  // Such a volume is often full by design.
  if (claim.mode === 'ReadOnly') return { state: 'ReadOnly' };
  const fresh = series.filter(({ answer, takenAfter }) => !answer.reason && takenAfter >= freshAfter);
  if (fresh.length === 0) return unmeasured(series);

  const needs = fresh.flatMap((one) => needsOf(one, policy, leadMs));
  if (needs.length === 0) return { state: 'Enough' };
  const capacity = bytesIn(claim.capacity);
  const step = Math.max(policy.step.share * capacity, policy.step.bytes);
  const wants = needs
    .filter((need) => hasFollowed(need, recordOf(claim)))
    .map(({ share, cause, fileSystem }) => {
      const more = Math.max(step, share * Math.max(capacity, fileSystem.bytes));
      return { size: quantity(capacity + more, policy.unit, Math.ceil), cause, fileSystem };
    });
  const warning = `It has grown to ${claim.capacity}, but its file system has not followed. To try again, remove its annotation ${LAST_GROWTH}`;
  return largest(wants) ?? { state: 'FileSystemNotGrown', warning };
}

/** If the last growth did not add to it, nor will the next. Some totals drift by themselves, so it must be a fair part. */
function hasFollowed({ resource, fileSystem }: Need, record: LastGrowth | undefined): boolean {
  if (!record?.fileSystem) return true;
  const asked = bytesIn(record.size) / Math.max(bytesIn(record.from), record.fileSystem.bytes) - 1;
  return fileSystem[resource] > record.fileSystem[resource] * (1 + Math.max(asked, 0) / 4);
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
  const obstacles = facts.obstacles();
  if (!obstacles) return { state: 'Measuring' };
  if (obstacles.isShared) return SHARED;

  const limit = {
    size: policy.limit,
    state: 'LimitReached',
    warning: `It needs to grow, but the annotation ${policy.limitFrom} is ${policy.limit}`,
  };
  const bound = smallest([limit, ...obstacles.bounds]);
  const allowed = isLarger(bound.size, wanted) ? wanted : bound.size;
  if (!isLarger(allowed, claim.capacity)) return { state: bound.state, warning: bound.warning };

  const refused = recordOf(claim)?.refused;
  const [size, ...smaller] =
    refused && !isLarger(refused, allowed)
      ? halvings(refused, claim.capacity, policy.unit)
      : [allowed, ...halvings(allowed, claim.capacity, policy.unit)];
  if (!size) {
    const warning = `It needs to grow, but the storage has refused ${String(refused)}. Set a lower ${GROW.limit}, or to try again, remove its annotation ${LAST_GROWTH}`;
    return { state: 'ResizeRefused', warning };
  }
  if (obstacles.isMoving)
    return { state: 'Moving', warning: 'It needs to grow, and waits for its move to end' };
  const last = Date.parse(claim.lastGrowth?.time ?? '');
  // In either direction, so that a leader with a wrong clock cannot stop growth for years.
  if (Math.abs(now.getTime() - last) < policy.pauseMs) {
    const until = timestamp(new Date(last + policy.pauseMs));
    return { state: 'Paused', warning: `It needs to grow, but ${GROW.pause} lasts until ${until}` };
  }
  return asking({ size, fileSystem }, smaller, cause, facts);
}

function asking(
  what: Pick<LastGrowth, 'size' | 'fileSystem' | 'refused'>,
  smaller: readonly string[],
  cause: string,
  { claim: { volumeName: volume = '', capacity: from }, now }: Facts,
): Decision {
  return {
    state: 'Growing',
    request: { record: { time: timestamp(now), volume, from, ...what }, smaller, cause },
  };
}

/** The record of the claim's present request, unless someone else has changed that. */
function recordOf({ lastGrowth, request }: Claim): LastGrowth | undefined {
  return bytesIn(lastGrowth?.size) === bytesIn(request) ? lastGrowth : undefined;
}
