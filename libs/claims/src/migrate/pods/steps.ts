import { timestamp } from '@stowage/reconcile';
import { LAST_ROUND } from '../../core/keys.ts';
import { pointsAt } from '../../core/volumes.ts';
import { isLive } from '../journal-schema.ts';
import { awaitNodes, clearPods, isUnbound, lendOldVolume, lock, rollBackIfUsed } from '../lock.ts';
import type { MoveState } from '../observe.ts';
import { isReady, whyPending } from '../pod-status.ts';
import { wait, type Step } from '../steps.ts';
import { provideTarget, whyNoVolume } from '../target-claim.ts';
import { receiverFor, senderFor } from './manifests.ts';
import { isVerified, mend } from './mend.ts';
import { awaitVanished, hostsOf, trackWriters } from './writers.ts';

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
  const order: Step | undefined = receiver.metadata.annotations?.[LAST_ROUND]
    ? undefined
    : { name: 'orderLastRound', receiver, at: timestamp() };
  const copying = wait(whyPending(sender, 'the sender') ?? state.mountFailure);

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
