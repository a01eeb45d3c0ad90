import type { ClaimUser } from '@stowage/claims';
import {
  decisiveSample,
  isOfLargerFileSystem,
  NOT_REPORTED,
  SHARED_FILE_SYSTEM,
} from '@stowage/kubelet-stats';
import type { Usage } from '../api.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { activePods } from './users.ts';

/** What a pod's kubelet last said of a claim, or why it said nothing. `undefined` if it has not been asked. */
export type ReadingOf = (pod: ClaimUser, claimName: string) => Usage | undefined;

export const DISABLED: Usage = { reason: 'Disabled', message: 'The usage source is none.' };
export const NOT_MOUNTED: Usage = { reason: 'NotMounted', message: 'Only a mounted volume can be measured.' };
const BLOCK_VOLUME: Usage = {
  reason: 'BlockVolume',
  message: 'A raw block volume has no file system to measure.',
};

/** How full the claim is now. Failing that, the reason, beside the last figures. */
export function usageOf(facts: ClaimFacts, readingOf: ReadingOf, previous: Usage | undefined): Usage {
  const { claim } = facts;
  if (claim.rawBlock) return BLOCK_VOLUME;
  const readings = activePods(facts)
    .filter(({ nodeName }) => nodeName !== undefined)
    .map((pod) => readingOf(pod, claim.metadata.name));
  if (readings.length === 0) return { ...figuresIn(previous), ...NOT_MOUNTED };

  const known = readings.filter((reading) => reading !== undefined);
  // What is attached to one node at a time is a disk of its own, whatever size its volume declares.
  const isDisk = facts.attachments.length > 0 && claim.exclusiveTo !== undefined;
  const own = isDisk ? Infinity : Math.max(claim.capacityBytes ?? 0, claim.requestedBytes ?? 0);
  if (known.some((reading) => isOfLargerFileSystem(reading, own))) return SHARED_FILE_SYSTEM;
  const sample = decisiveSample(known);
  if (sample) return sample;

  // What was stored stands until the kubelets have been asked, so that a restart changes nothing.
  if (previous && !wasUnasked(previous) && known.length < readings.length) return previous;
  return {
    ...figuresIn(previous),
    ...(known.find(({ reason }) => reason !== NOT_REPORTED.reason) ?? NOT_REPORTED),
  };
}

/** Its reason is that no kubelet was asked, which says nothing of a claim that is to be measured now. */
export function wasUnasked({ reason }: Usage): boolean {
  return reason === NOT_MOUNTED.reason || reason === DISABLED.reason;
}

function figuresIn({ reason, message, node, ...figures }: Usage = {}): Usage {
  return figures.time === undefined ? {} : figures;
}
