import {
  mountOf,
  templateUses,
  topLevelOf,
  topLevelOfPod,
  type ClaimUser,
  type TopLevel,
} from '@stowage/claims';
import { controllerOf } from '@stowage/reconcile';
import type { Status } from '../api.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import type { Claim } from '../facts/claim.ts';

const STRONGEST_FIRST = ['InUse', 'Idle', 'Leftover'] as const;

/** A top-level workload, and how it stands to the claim. */
export interface User extends TopLevel {
  use: Exclude<Status['use'], 'Unreferenced'>;
  readOnly: boolean;
}

/** The pods that use the claim, scheduled or not. */
export function activePods({ claim, pods }: ClaimFacts): ClaimUser[] {
  return pods.filter((pod) => !pod.finished && mountOf(pod, claim));
}

export function nodesOf(pods: readonly ClaimUser[]): string[] {
  return [...new Set(pods.flatMap(({ nodeName }) => nodeName ?? []))].sort();
}

/** Each top-level workload once, with the strongest use first. */
export function usersOf(facts: ClaimFacts): User[] {
  const { claim, templates, owners } = facts;
  const all = [
    ...activePods(facts).map((pod): User => {
      const readOnly = mountOf(pod, claim)?.readOnly ?? false;
      return { ...topLevelOfPod(pod, owners), use: 'InUse', readOnly };
    }),
    ...templates.flatMap((workload) =>
      templateUses(workload, claim).map((how) => ({ ...topLevelOf(workload, owners), ...how })),
    ),
    ...operatorOf(claim),
  ];
  const byUid = new Map<string, User>();
  for (const user of all.sort(inOrder)) {
    const first = byUid.get(user.reference.uid) ?? user;
    byUid.set(user.reference.uid, { ...first, readOnly: first.readOnly && user.readOnly });
  }
  return [...byUid.values()];
}

/** A custom resource that controls the claim still wants it, though its pods may be stopped. */
function operatorOf(claim: Claim): User[] {
  const owner = controllerOf(claim);
  // The groups of the built-in workloads have no dot.
  if (!owner?.apiVersion.includes('.')) return [];
  const { apiVersion, kind, name, uid } = owner;
  const reference = { apiVersion, kind, namespace: claim.metadata.namespace, name, uid };
  return [{ reference, replicas: undefined, cutOff: false, use: 'Idle', readOnly: claim.readOnly }];
}

function inOrder(a: User, b: User): number {
  const rank = ({ use, reference: { kind, name, uid } }: User): string =>
    `${STRONGEST_FIRST.indexOf(use)} ${kind} ${name} ${uid}`;
  const [first, second] = [rank(a), rank(b)];
  return first < second ? -1 : Number(first > second);
}
