import { sizeText } from '@stowage/kubelet-stats';
import { isTerminating } from '@stowage/reconcile';
import { LIST_LIMIT, type Status, type Usage, type WorkloadEntry } from '../api.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { judge } from '../findings/rules.ts';
import { forecastOf } from './forecast.ts';
import { historyOf, idleAttachmentsOf } from './history.ts';
import { percentOfBytes } from './percent.ts';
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

/** All that is said about a claim, and when to look again. Only history is carried over from the previous status. */
export function statusOf(
  facts: ClaimFacts,
  { previous, now, usage, nearlyFullPercent }: Basis,
): { status: Status; changesInMs: number | undefined } {
  const users = usersOf(facts);
  const { isMoving, move } = facts;
  const use = isMoving ? 'InUse' : (users[0]?.use ?? 'Unreferenced');
  const statuses = statusesOf(facts, users);
  const nodes = nodesOf(activePods(facts));
  const idleAttachments = idleAttachmentsOf(facts, nodes, previous, now);
  const { usageHistory, fullAt } = forecastOf(usage, previous, now);
  const { findings, changesInMs } = judge(
    { ...facts, usage, fullAt, idleAttachments, nearlyFullPercent },
    now,
  );
  const status: Status = {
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
    usageHistory,
    fullAt,
    findings,
    summary: {
      state: isMoving ? 'Moving' : stateCell(statuses, use),
      workloads: cell(users.map(({ reference }) => `${reference.kind}/${reference.name}`)),
      nodes: cell(nodes),
      used: usedCell(usage),
      findings: cell(findings.map(({ reason }) => reason)),
    },
  };
  return { status, changesInMs };
}

/** A claim that any workload names is never `Available`, since that reads as "safe to delete". */
function statusesOf(
  { claim, volumeIsGone, isMoving }: ClaimFacts,
  users: readonly User[],
): Status['statuses'] {
  // A move locks the claim by deleting it, and then takes its volume away.
  if (isMoving) return ['InUse'];
  if (isTerminating(claim)) return ['Deleting'];
  if (claim.phase !== 'Bound' && claim.phase !== 'Lost') return ['Creating'];
  if (claim.phase === 'Lost' || volumeIsGone) return ['Lost'];
  const base = users.length > 0 ? 'InUse' : 'Available';
  return claim.resize?.party ? [base, 'Expanding'] : [base];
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
  const timestamp =
    previous?.workloads.find(({ uid, name }) => uid === reference.uid && name === reference.name)
      ?.timestamp ?? now;
  return { ...reference, readOnly, replicas, timestamp };
}
