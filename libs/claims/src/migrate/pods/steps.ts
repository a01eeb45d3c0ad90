import type { Pod } from '@stowage/reconcile';
import { LAST_ROUND, REMINDER } from '../../core/keys.ts';
import { pointsAt } from '../../core/volumes.ts';
import { isLive } from '../journal-schema.ts';
import {
  awaitNodes,
  awaitVanished,
  clearPods,
  isUnbound,
  lendOldVolume,
  lock,
  rollBackIfUsed,
} from '../lock.ts';
import type { MoveState } from '../observe.ts';
import { isReady, whyPending } from '../pod-status.ts';
import { wait, type Step } from '../steps.ts';
import { provideTarget, whyNoVolume } from '../target-claim.ts';
import { receiverFor, senderFor } from './manifests.ts';
import { isVerified, mend } from './mend.ts';
import { hostsOf, trackWriters } from './writers.ts';

/** A kubelet's own round comes by then. */
const MAX_REMINDERS = 7;

/** Has a sender and a receiver copy, and commits once they have ended the last round. */
export function copyByPods(state: MoveState): Step {
  const { journal, target, newVolume, sender, receiver } = state;
  if (isVerified(state) && target && newVolume && pointsAt(newVolume, target))
    return rollBackIfUsed(state) ?? { name: 'commit', volume: newVolume };
  const before = mend(state) ?? provideTarget(state);
  if (before || !target) return before ?? wait();

  if (!receiver) return { name: 'startReceiver', target, pod: receiverFor(journal, target) };
  const host = receiver.status?.podIP;
  if (!host || !isReady(receiver) || !journal.target.volume?.empty)
    return wait((newVolume ? undefined : whyNoVolume(state)) ?? whyPending(receiver, 'the receiver'));

  const beside = isLive(journal) ? hostsOf(state.users)[0] : undefined;
  const send: Step | undefined = sender
    ? undefined
    : { name: 'startSender', pod: senderFor(journal, target, { host, beside }) };
  const order =
    LAST_ROUND in (receiver.metadata.annotations ?? {})
      ? undefined
      : annotate(receiver, LAST_ROUND, new Date(state.now).toISOString());
  const copying = remind(receiver, state.now) ?? wait(whyPending(sender, 'the sender') ?? state.mountFailure);

  if (!isLive(journal)) return lendOldVolume(state) ?? order ?? send ?? copying;
  if (!order) return rollBackIfUsed(state) ?? copying;
  return (
    trackWriters(state) ??
    send ??
    (sender && isReady(sender) ? (lock(state) ?? unbind(state) ?? order) : copying)
  );
}

/**
 * The sender keeps the locked claim mountable, for a pod that brings its own node. Without its volume it is not, so the
 * pods that are listed after that are the last that could write.
 */
function unbind(state: MoveState): Step | undefined {
  if (state.users.length > 0) return clearPods(state);
  return awaitVanished(state) ?? awaitNodes(state) ?? (isUnbound(state) ? undefined : { name: 'parkOld' });
}

/** A kubelet now and then misses a change of a pod for a minute or more, unless another follows. So one does, after 1 s, 2 s, 4 s… */
function remind(receiver: Pod, now: number): Step | undefined {
  const { [LAST_ROUND]: orderedAt = '', [REMINDER]: given = '0' } = receiver.metadata.annotations ?? {};
  const due = Math.min(Math.floor(Math.log2((now - Date.parse(orderedAt)) / 1000)) + 1, MAX_REMINDERS);
  return due > Number(given) ? annotate(receiver, REMINDER, String(due)) : undefined;
}

function annotate(pod: Pod, key: string, value: string): Step {
  return { name: 'annotateReceiver', pod, annotations: { [key]: value } };
}
