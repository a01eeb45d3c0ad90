import { holdersOf, type ClaimUser } from '@stowage/claims';
import { isTerminating, keyOf, quoted } from '@stowage/reconcile';
import type { Finding, IdleAttachment } from '../api.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { some } from './text.ts';
import { activePods, nodesOf } from './users.ts';

/** How long an ordinary detach may take. */
const DETACH_MS = 2 * 60_000;
const PROTECTION = 'kubernetes.io/pvc-protection';

/** What is wrong with the claim, each with its culprit and its remedy. */
export function findingsOf(facts: ClaimFacts, idle: readonly IdleAttachment[], now: string): Finding[] {
  return Object.entries({
    DeletionBlocked: deletionBlocked(facts),
    MoveBlocked: moveBlocked(facts, now),
    ClassMissing: classMissing(facts),
    NodeGone: nodeGone(facts),
    MultiAttach: multiAttach(facts),
    SinglePodConflict: singlePodConflict(facts),
    StaleAttachment: staleAttachment(facts, idle, now),
    RolloutDeadlock: rolloutDeadlock(facts),
    ResizeFailed: resizeFailed(facts),
  }).flatMap(([reason, message]) => (message === undefined ? [] : { reason, message }));
}

/** How long until time alone changes the findings, if it will. */
export function msUntilNextFinding(
  facts: ClaimFacts,
  idle: readonly IdleAttachment[],
  now: string,
): number | undefined {
  const delays = [msUntilOverdue(facts, now), ...idle.map((attachment) => msUntilStale(attachment, now))];
  return delays.sort((a, b) => a - b).find((ms) => ms > 0 && ms < Infinity);
}

function deletionBlocked({ claim, pods, isMoving }: ClaimFacts): string | undefined {
  if (isMoving) return undefined;
  const finalizers = claim.awaitedFinalizers ?? [];
  const holders = finalizers.includes(PROTECTION) ? holdersOf(claim, pods) : [];
  // The finalizers without a domain are the garbage collector's, and go by themselves.
  const others = finalizers.filter((name) => name !== PROTECTION && name.includes('/'));
  const sentences = [
    holders.length > 0 &&
      `Deletion waits for ${some('pod', holders.map(describePod))}. ` +
        'Delete each pod, or the workload that makes it: a finished pod holds the claim too.',
    others.length > 0 &&
      `Deletion waits for ${some('finalizer', others)}. Check the controller that is to remove each.`,
  ].filter(Boolean);
  return sentences.length > 0 ? sentences.join(' ') : undefined;
}

function moveBlocked(facts: ClaimFacts, now: string): string | undefined {
  const { claim, move } = facts;
  if (!move || keyOf(move.claim) !== keyOf(claim.metadata)) return undefined;
  if (move.blocked) return `The move is held up: ${quoted(move.message)}.`;
  if (msUntilOverdue(facts, now) > 0) return undefined;
  const { namespace, name } = move.claim;
  return `The move is past its deadline, so nothing may be driving it. Run kubectl stowage migrate ${name} -n ${namespace}.`;
}

/** A move locks its claim by deleting it, and the copy starts after that. */
function msUntilOverdue({ claim: { metadata }, move }: ClaimFacts, now: string): number {
  if (!move || !metadata.deletionTimestamp) return Infinity;
  return Date.parse(metadata.deletionTimestamp) + move.deadlineSeconds * 1000 - Date.parse(now);
}

function classMissing({ claim, classIsMissing }: ClaimFacts): string | undefined {
  if (!classIsMissing) return undefined;
  return (
    `There is no StorageClass ${quoted(claim.className ?? '')} to make a volume. ` +
    'Create that class or a volume of it, or re-create the claim with another.'
  );
}

function nodeGone({ volume, nodeIsGone }: ClaimFacts): string | undefined {
  if (!nodeIsGone) return undefined;
  return (
    `Only the node with the label ${quoted(volume?.node ?? '')} can reach the volume, and there is none, so no pod can start. ` +
    'Bring the node back, or restore the data into a new claim.'
  );
}

function multiAttach(facts: ClaimFacts): string | undefined {
  if (facts.claim.exclusiveTo !== 'node') return undefined;
  const pods = activePods(facts).filter(({ nodeName }) => nodeName !== undefined);
  const nodes = nodesOf(pods);
  if (nodes.length < 2) return undefined;
  const oneOnEach = [...new Map(pods.map((pod) => [pod.nodeName, describePod(pod)])).values()];
  return (
    `ReadWriteOnce allows one node, but the claim is wanted on ${nodes.length}, by ${some('pod', oneOnEach)}. ` +
    'Keep the pods on one node, or use a ReadWriteMany volume.'
  );
}

function singlePodConflict(facts: ClaimFacts): string | undefined {
  const pods = facts.claim.exclusiveTo === 'pod' ? activePods(facts) : [];
  if (pods.length < 2) return undefined;
  return (
    `ReadWriteOncePod allows one pod, but the claim is wanted by ${some('pod', pods.map(describePod))}. ` +
    'Stop all but one, or give each a claim of its own.'
  );
}

function staleAttachment(
  { attachments }: ClaimFacts,
  idle: readonly IdleAttachment[],
  now: string,
): string | undefined {
  const byNode = new Map(idle.map((attachment) => [attachment.node, attachment]));
  const stale = attachments.filter(({ node, detachError }) => {
    const attachment = byNode.get(node);
    return attachment && (detachError !== undefined || msUntilStale(attachment, now) <= 0);
  });
  if (stale.length === 0) return undefined;
  const names = stale.map(({ node, metadata }) => `${node} (VolumeAttachment ${metadata.name})`);
  const error = stale.find(({ detachError }) => detachError !== undefined)?.detachError;
  return (
    `The volume is still attached to ${some('node', names)}, where no pod uses it. ` +
    (error === undefined ? '' : `Detaching failed with ${quoted(error)}. `) +
    "Check the node and the driver's attacher. If the node is powered off, taint it node.kubernetes.io/out-of-service."
  );
}

function rolloutDeadlock({ claim, volume, driver, templates }: ClaimFacts): string | undefined {
  // Kubernetes holds a volume to one node by refusing to attach it to a second.
  const heldToNode =
    claim.exclusiveTo === 'node' && volume && !volume.neverAttached && !driver?.neverAttaches;
  const names = templates
    .filter(
      ({ metadata, mounts, overlappingRollout: rollout }) =>
        metadata.namespace === claim.metadata.namespace &&
        mounts.some(({ claimName }) => claimName === claim.metadata.name) &&
        rollout &&
        (claim.exclusiveTo === 'pod' || (heldToNode && !rollout.onOneNode)),
    )
    .map(({ metadata }) => metadata.name);
  if (names.length === 0) return undefined;
  const when = claim.exclusiveTo === 'pod' ? '' : ' if the new pod lands on another node';
  return (
    `An update of ${some('Deployment', names)} will hang${when}: the old pod keeps the volume until ` +
    'the new one is ready. Set spec.strategy.type to Recreate.'
  );
}

function resizeFailed({ claim: { resizeError } }: ClaimFacts): string | undefined {
  if (resizeError === undefined) return undefined;
  return (
    `Expanding the volume failed${resizeError && ` with ${quoted(resizeError)}`}. ` +
    'Mend the cause in the storage, or lower spec.resources.requests.storage to a size that it can give.'
  );
}

function msUntilStale({ since }: IdleAttachment, now: string): number {
  return Date.parse(since) + DETACH_MS - Date.parse(now);
}

function describePod(pod: ClaimUser): string {
  const notes = [
    pod.nodeName === undefined ? 'not scheduled' : `on ${pod.nodeName}`,
    pod.finished && 'finished',
    isTerminating(pod) && 'terminating',
  ];
  return `${pod.metadata.name} (${notes.filter(Boolean).join(', ')})`;
}
