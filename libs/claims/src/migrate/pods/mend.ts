// What becomes of a move when its sender or its receiver does not do as it should.
import { conditionOf, isTerminating, type Pod } from '@stowage/reconcile';
import { EXIT } from '../../copier/contract.ts';
import { LAST_ROUND } from '../../core/keys.ts';
import { isOverdue, missedDeadline } from '../copy-state.ts';
import { isLive, suitsJob } from '../journal-schema.ts';
import { isLocked, isUnbound } from '../lock.ts';
import type { MoveState } from '../observe.ts';
import { exitCodesOf, hasEnded, isReady, terminationMessageOf } from '../pod-status.ts';
import { nextRemoval } from '../removal.ts';
import { failure, wait, type Step } from '../steps.ts';
import { hostsOf } from './writers.ts';

/** A receiver takes its sender with it, so this is two or three tries. */
const MAX_LOST = 4;
/** By SIGKILL or SIGTERM. */
const SIGNALLED = [137, 143];
/** Node.js aborts. */
const HEAP_FULL = 134;
const MOUNT_MS = 60_000;

function podsOf({ receiver, sender }: MoveState): Pod[] {
  return [receiver, sender].filter((pod) => pod !== undefined);
}

/** Either ends well only after the receiver has published what the last round verified. */
export function isVerified(state: MoveState): boolean {
  return isUnbound(state) && podsOf(state).some((pod) => exitCodesOf(pod).includes(0));
}

export function mend(state: MoveState): Step | undefined {
  const unsuitable = whyUnsuitable(state);
  if (unsuitable) return switchToJob(state, unsuitable);
  const why = whyFailed(state);
  return why ? failure(why) : replace(state);
}

function whyUnsuitable(state: MoveState): string | undefined {
  const { journal, sender, mountFailure, now } = state;
  const pod = podsOf(state).find((each) => exitCodesOf(each).includes(EXIT.unsuitable));
  if (pod) return terminationMessageOf(pod) ?? 'the copier cannot run';
  const hasWaited = now - Date.parse(sender?.metadata.creationTimestamp ?? '') > MOUNT_MS;
  return isLive(journal) && hasWaited ? mountFailure : undefined;
}

/** Whoever agreed to an eviction for seconds has not agreed to one for the whole copy. */
function switchToJob(state: MoveState, reason: string): Step {
  const { journal, intent } = state;
  if (!suitsJob(journal, journal.copier.pods?.bytesPerSecond) || (isLive(journal) && isLocked(state)))
    return failure(reason);
  return isLive(journal) && intent.evict
    ? failure(
        `${reason}, so only an offline move would work${journal.owner ? ', and that evicts no pod' : ': pass --offline'}`,
      )
    : { name: 'switchToJob', reason };
}

function whyFailed(state: MoveState): string | undefined {
  const { journal, receiver, unreadyNodes = [], now } = state;
  const pods = podsOf(state);
  const failed = pods.find((pod) => hasEnded(pod) && !wasInterrupted(pod));
  if (failed) return `the copy failed: ${lastWordsOf(failed)}`;
  // It may be writing still, so no other can take over.
  const node = unreadyNodes.find((name) => pods.some(({ spec }) => spec?.nodeName === name));
  if (node) return `node ${node}, where the copy runs, is not Ready`;

  const starts = pods
    .filter((pod) => !isReady(pod) && !hasEnded(pod))
    .map((pod) => conditionOf(pod, 'Ready')?.lastTransitionTime ?? pod.metadata.creationTimestamp);
  const since = [...starts, receiver?.metadata.annotations?.[LAST_ROUND] ?? ''];
  return since.some((time) => isOverdue(journal, time, now)) ? missedDeadline(journal) : undefined;
}

function lastWordsOf(pod: Pod): string {
  if (isOutOfMemory(pod))
    return `pod ${pod.metadata.name} ran out of memory. Give it more with --copy-limits`;
  return terminationMessageOf(pod) ?? pod.status?.message ?? `pod ${pod.metadata.name} ended too early`;
}

function isOutOfMemory({ status }: Pod): boolean {
  const { reason, exitCode } = status?.containerStatuses?.[0]?.state?.terminated ?? {};
  return reason === 'OOMKilled' || exitCode === HEAP_FULL;
}

function wasInterrupted(pod: Pod): boolean {
  const [code] = exitCodesOf(pod);
  if (code === undefined) return isTerminating(pod) || pod.status?.reason === 'Evicted';
  return [EXIT.interrupted, ...SIGNALLED].includes(code) && !isOutOfMemory(pod);
}

/** The copy starts over with a new pod, unless a live move's workload would have to wait for that. */
function replace(state: MoveState): Step | undefined {
  const { journal, sender, receiver, unreadyNodes } = state;
  const works = (pod: Pod | undefined): boolean => pod !== undefined && !isTerminating(pod) && !hasEnded(pod);
  if (isLive(journal) && isLocked(state))
    return works(sender) && works(receiver) ? undefined : failure('the copier was stopped after the lock');

  const { lost = [] } = journal.copier.pods ?? {};
  const ended = podsOf(state).find(
    (pod) => hasEnded(pod) && !isTerminating(pod) && !lost.includes(pod.metadata.uid),
  );
  if (ended && lost.length >= MAX_LOST)
    return failure(`the copier is stopped again and again: ${lastWordsOf(ended)}`);
  if (ended) return { name: 'recordLost', pod: ended };

  const spent = podsOf(state).filter(
    (pod) => !works(pod) || (pod === sender && (!works(receiver) || isInTheWay(pod, state))),
  );
  return spent.length > 0 ? (nextRemoval({ pods: spent, unreadyNodes }) ?? wait()) : undefined;
}

/** A volume for one node stays attached to the sender's, where a workload that has gone elsewhere cannot get it. */
function isInTheWay({ spec }: Pod, { journal, users }: MoveState): boolean {
  const isShared = journal.claim.spec.accessModes?.some((mode) => mode.endsWith('Many'));
  const nodes = hostsOf(users).map((pod) => pod.spec?.nodeName);
  return (
    isLive(journal) &&
    !isShared &&
    nodes.length > 0 &&
    spec?.nodeName !== undefined &&
    !nodes.includes(spec.nodeName)
  );
}
