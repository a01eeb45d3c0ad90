// Whether anything still needs a claim that no pod uses. In doubt, something does.
import { mountOf } from '@stowage/claims';
import type { Status } from '../api.ts';
import { some } from '../decisions/text.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import type { Snapshot } from './snapshots.ts';

/** What the report knows besides the controller's facts. */
export interface Surroundings {
  snapshots: readonly Snapshot[];
  /** Another volume that lies in the same storage. */
  sharer: string | undefined;
}

export function verdictOn(
  facts: ClaimFacts,
  status: Status,
  surroundings: Surroundings,
): { freeable: boolean; whyNeeded?: string } {
  if (status.use === 'InUse') return { freeable: false };
  const whyNeeded = needOf(facts, status, surroundings);
  // A claim that is unbound, lost or being deleted has nothing to give back.
  const isBound = status.statuses[0] === 'Available' || status.statuses[0] === 'InUse';
  return { freeable: isBound && whyNeeded === undefined, whyNeeded };
}

function needOf(
  { claim, pods }: ClaimFacts,
  { use, workloads }: Status,
  { snapshots, sharer }: Surroundings,
): string | undefined {
  const [first] = workloads;
  if (first && use === 'Idle') return `${first.kind} ${first.name} needs it`;
  const stopped = workloads.find(({ replicas }) => !replicas);
  if (stopped) return `${stopped.kind} ${stopped.name} is stopped, and needs it to start again`;
  const finished = pods.filter((pod) => mountOf(pod, claim)).map(({ metadata }) => metadata.name);
  if (finished.length > 0) return `it is still named by finished ${some('pod', finished)}`;
  const unready = snapshots.find(({ isReady }) => !isReady);
  if (unready) return `VolumeSnapshot ${unready.metadata.name} of it is not ready`;
  return sharer && `it shares its storage with volume ${sharer}`;
}
