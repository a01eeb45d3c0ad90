import { sizeText } from '@stowage/kubelet-stats';
import { isTerminating } from '@stowage/reconcile';
import { LIST_LIMIT, type Status, type Usage, type WorkloadEntry } from '../api.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { findingsOf } from './findings.ts';
import { fullnessFindings, percentOfBytes } from './fullness.ts';
import { historyOf, idleAttachmentsOf } from './history.ts';
import { cell } from './text.ts';
import { activePods, nodesOf, usersOf, type User } from './users.ts';

/** What a status rests on, besides the claim's facts. */
export interface Basis {
  /** It must be of this very claim. */
  previous: Status | undefined;
  now: string;
  usage: Usage;
  nearlyFullPercent: number;
}

/** All that is said about a claim. Only times and `lastUsedBy` are carried over from the previous status. */
export function statusOf(facts: ClaimFacts, { previous, now, usage, nearlyFullPercent }: Basis): Status {
  const users = usersOf(facts);
  const { isMoving, move } = facts;
  const use = isMoving ? 'InUse' : (users[0]?.use ?? 'Unreferenced');
  const statuses = statusesOf(facts, users);
  const nodes = nodesOf(activePods(facts));
  const idleAttachments = idleAttachmentsOf(facts, nodes, previous, now);
  const findings = [
    ...findingsOf(facts, idleAttachments, now),
    ...fullnessFindings(facts.claim, usage, nearlyFullPercent),
  ];
  return {
    statuses,
    use,
    ...historyOf(facts, users, previous, now),
    ...(isMoving && { idleSince: undefined }),
    move: isMoving ? (move?.message ?? 'The claim is part of a move') : undefined,
    workloads: users.slice(0, LIST_LIMIT).map((user) => entryOf(user, previous, now)),
    mountedNodes: nodes.slice(0, LIST_LIMIT),
    idleAttachments: idleAttachments.slice(0, LIST_LIMIT),
    totals: { workloads: users.length, mountedNodes: nodes.length, idleAttachments: idleAttachments.length },
    usageBytes: usage.usedBytes,
    usage,
    findings,
    summary: {
      state: isMoving ? 'Moving' : stateCell(statuses, use),
      workloads: cell(users.map(({ reference }) => `${reference.kind}/${reference.name}`)),
      nodes: cell(nodes),
      used: usedCell(usage),
      findings: cell(findings.map(({ reason }) => reason)),
    },
  };
}

/** A claim that any workload names is never `Available`, since that reads as "safe to delete". */
function statusesOf(
  { claim, volumeIsGone, isMoving }: ClaimFacts,
  users: readonly User[],
): Status['statuses'] {
  // A move locks the claim by deleting it, and then takes its volume away.
  if (isMoving) return ['InUse'];
  if (isTerminating(claim)) return ['Deleting'];
  if (claim.phase === 'Lost' || volumeIsGone) return ['Lost'];
  if (claim.phase !== 'Bound') return ['Creating'];
  const base = users.length > 0 ? 'InUse' : 'Available';
  return claim.expanding ? [base, 'Expanding'] : [base];
}

/** `use` tells `InUse` and `Available` apart more finely. */
function stateCell(statuses: Status['statuses'], use: Status['use']): string {
  return statuses.map((value) => (value === 'InUse' || value === 'Available' ? use : value)).join(',');
}

function usedCell(usage: Usage): string {
  const percent = percentOfBytes(usage);
  if (usage.usedBytes === undefined || percent === undefined) return usage.reason ?? '';
  return `${sizeText(usage.usedBytes)} (${percent}%)${usage.reason ? '*' : ''}`;
}

function entryOf(
  { reference, readOnly, replicas }: User,
  previous: Status | undefined,
  now: string,
): WorkloadEntry {
  const timestamp = previous?.workloads.find(({ uid }) => uid === reference.uid)?.timestamp ?? now;
  return { ...reference, readOnly, replicas, timestamp };
}
