import { mountOf, topLevelOfPod, type ClaimUser } from '@stowage/claims';
import type { IdleAttachment, Status } from '../api.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { bounded, type User } from './users.ts';

// Times are compared as text, since Kubernetes writes them all in UTC and in whole seconds.

/** When the claim was last used, and by whom. In doubt it is the later time: long idleness invites deletion. */
export function historyOf(
  facts: ClaimFacts,
  users: readonly User[],
  previous: Status | undefined,
  now: string,
): Pick<Status, 'idleSince' | 'lastUsedBy'> {
  const { claim, owners } = facts;
  const known = previous?.lastUsedBy;

  const active = users.filter(({ use }) => use === 'InUse');
  if (active.length > 0) {
    // A deleted Deployment's pods outlive their ReplicaSet, which must not take the Deployment's place.
    const user =
      active.find(({ reference }) => reference.uid === known?.uid) ??
      active.find(({ cutOff }) => !cutOff || !known);
    return { idleSince: undefined, lastUsedBy: user?.reference ?? known };
  }

  const since = previous ? (previous.idleSince ?? now) : (claim.unusedSince ?? now);
  const finished = newestPod(facts);
  // A whole run can pass while the controller is down. Its pod tells when it began, but not when it ended.
  const missed = finished !== undefined && finished.metadata.creationTimestamp > since;
  return {
    idleSince: latest(
      since,
      claim.unusedSince,
      ...(missed ? [now, finished.metadata.creationTimestamp] : []),
    ),
    lastUsedBy: finished && (missed || !known) ? bounded(topLevelOfPod(finished, owners).reference) : known,
  };
}

/** The nodes that have the volume attached and no pod for it, the longest idle first. */
export function idleAttachmentsOf(
  { attachments }: ClaimFacts,
  mountedNodes: readonly string[],
  previous: Status | undefined,
  now: string,
): IdleAttachment[] {
  const mounted = new Set(mountedNodes);
  const known = new Map(previous?.idleAttachments.map(({ node, since }) => [node, since]));
  const detaching = new Map(attachments.map(({ node, metadata }) => [node, metadata.deletionTimestamp]));
  const since = (node: string): string => known.get(node) ?? detaching.get(node) ?? now;
  return [...new Set(attachments.map(({ node }) => node))]
    .filter((node) => !mounted.has(node))
    .sort()
    .sort((a, b) => Date.parse(since(a)) - Date.parse(since(b)))
    .map((node) => ({ node, since: since(node) }));
}

function newestPod({ claim, pods }: ClaimFacts): ClaimUser | undefined {
  const created = ({ metadata }: ClaimUser): string => metadata.creationTimestamp;
  return pods
    .filter((pod) => mountOf(pod, claim))
    .reduce<ClaimUser | undefined>((a, b) => (a && created(a) >= created(b) ? a : b), undefined);
}

function latest(first: string, ...others: (string | undefined)[]): string {
  return others.reduce<string>((a, b) => (b !== undefined && b > a ? b : a), first);
}
