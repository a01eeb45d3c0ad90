import { mountOf, templateUses, type ClaimUser, type Workload } from '@stowage/claims';
import { controllerOf, type KubeObject } from '@stowage/reconcile';
import type { Reference, Status } from '../api.ts';
import type { Claim } from '../facts/claim.ts';
import type { Situation } from '../facts/situation.ts';

const POD = { apiVersion: 'v1', kind: 'Pod' };
const STRONGEST_FIRST = ['InUse', 'Idle', 'Leftover'] as const;

/** The workload at the top of a chain of controllers. */
export interface TopLevel {
  reference: Reference;
  replicas: number | undefined;
  /** The chain ends at a built-in workload that is gone, so there may have been more above it. */
  cutOff: boolean;
}

/** A top-level workload, and how it stands to the claim. */
export interface User extends TopLevel {
  use: Exclude<Status['use'], 'Unreferenced'>;
  readOnly: boolean;
}

/** The pods that use the claim, scheduled or not. */
export function activePods({ claim, pods }: Situation): ClaimUser[] {
  return pods.filter((pod) => !pod.finished && mountOf(pod, claim));
}

export function nodesOf(pods: readonly ClaimUser[]): string[] {
  return [...new Set(pods.flatMap(({ nodeName }) => nodeName ?? []))].sort();
}

/** Each top-level workload once, with the strongest use first. */
export function usersOf(situation: Situation): User[] {
  const { claim, templates, owners } = situation;
  const all = [
    ...activePods(situation).map((pod): User => {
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

export function topLevelOfPod({ metadata }: ClaimUser, owners: Situation['owners']): TopLevel {
  return topLevelOf({ metadata, type: POD, replicas: 1 }, owners);
}

function topLevelOf(start: Omit<Workload, 'mounts'>, owners: Situation['owners']): TopLevel {
  const { namespace } = start.metadata;
  // Nothing keeps owner references from forming a ring.
  const seen = new Set<KubeObject>();
  let top = start;
  for (let owner = controllerOf(top); owner && !seen.has(top); owner = controllerOf(top)) {
    seen.add(top);
    const { apiVersion, kind, name, uid } = owner;
    const next = owners.get(uid);
    if (!next) {
      const cutOff = /^(apps|batch)\//.test(apiVersion);
      return { reference: { apiVersion, kind, namespace, name, uid }, replicas: undefined, cutOff };
    }
    top = next;
  }
  const { name, uid } = top.metadata;
  return { reference: { ...top.type, namespace, name, uid }, replicas: top.replicas, cutOff: false };
}

function inOrder(a: User, b: User): number {
  const rank = ({ use, reference: { kind, name, uid } }: User): string =>
    `${STRONGEST_FIRST.indexOf(use)} ${kind} ${name} ${uid}`;
  const [first, second] = [rank(a), rank(b)];
  return first < second ? -1 : Number(first > second);
}
