import { keyOf, quoted } from '@stowage/reconcile';
import type { Finding } from '../api.ts';
import { finding, kubectl, type Evidence } from './finding.ts';

export function moveBlocked({ claim: { metadata }, move, isPast }: Evidence): Finding | undefined {
  if (!move || keyOf(move.claim) !== keyOf(metadata)) return undefined;
  const command = kubectl('stowage migrate', metadata);
  if (move.blocked) {
    const text = 'Mend that, and carry on. With --abort, it goes back instead.';
    return finding('warning', 'MoveBlocked', `The move is held up: ${quoted(move.message)}.`, {
      text,
      command,
    });
  }
  // A move locks its claim by deleting it, and the copy starts after that.
  if (!metadata.deletionTimestamp || !isPast(metadata.deletionTimestamp, move.deadlineSeconds * 1000))
    return undefined;
  const cause = 'The move is past its deadline, so nothing may be driving it.';
  return finding('warning', 'MoveBlocked', cause, { text: 'Carry it on.', command });
}
