import {
  mountOf,
  templateUses,
  topLevelOf,
  topLevelOfPod,
  type ClaimUser,
  type TopLevel,
} from '@stowage/claims';
import type { Reference, Status } from '../api.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { dependantsOf, operatorOf } from './dependants.ts';
import { short } from './text.ts';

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

/** Each top-level workload once, with the strongest use first. Where none needs the claim, whoever else does. */
export function usersOf(facts: ClaimFacts): User[] {
  const { claim, templates, owners } = facts;
  const idle = (references: Reference[]): User[] =>
    references.map((reference) => ({
      reference,
      replicas: undefined,
      cutOff: false,
      use: 'Idle',
      readOnly: claim.readOnly,
    }));
  const workloads = [
    ...activePods(facts).map((pod): User => {
      const readOnly = mountOf(pod, claim)?.readOnly ?? false;
      return { ...topLevelOfPod(pod, owners), use: 'InUse', readOnly };
    }),
    ...templates.flatMap((workload) =>
      templateUses(workload, claim).map((how) => ({ ...topLevelOf(workload, owners), ...how })),
    ),
    ...idle(operatorOf(claim)),
  ];
  const all = workloads.some(({ use }) => use !== 'Leftover')
    ? workloads
    : [...workloads, ...idle(dependantsOf(facts))];
  const merged = new Map<string, User>();
  for (const user of all.sort(inOrder)) {
    const key = user.reference.uid || user.reference.kind;
    const first = merged.get(key) ?? { ...user, reference: bounded(user.reference) };
    merged.set(key, { ...first, readOnly: first.readOnly && user.readOnly });
  }
  return [...merged.values()];
}

/** An owner reference may hold text of any length. */
export function bounded({ apiVersion, kind, namespace, name, uid }: Reference): Reference {
  return { apiVersion: short(apiVersion), kind: short(kind), namespace, name: short(name), uid: short(uid) };
}

function inOrder(a: User, b: User): number {
  const rank = ({ use, reference: { kind, name, uid } }: User): string =>
    `${STRONGEST_FIRST.indexOf(use)} ${kind} ${name} ${uid}`;
  const [first, second] = [rank(a), rank(b)];
  return first < second ? -1 : Number(first > second);
}
