import {
  isLive,
  PodDisruptionBudget,
  whyNotEvict,
  type PlannedMove,
  type Reader,
  type Refusal,
} from '@stowage/claims';
import type { MoveFlags } from './flags.ts';

/** Why the move would not go as the flags say. A budget that is only spent for now is waited for. */
export async function objectionTo(
  move: PlannedMove,
  flags: MoveFlags,
  reader: Reader,
): Promise<string | undefined> {
  const { journal, users, whyOffline } = move;
  if (flags.maxDowntime !== undefined && !isLive(journal))
    return `--max-downtime takes a live move, and this one is offline, since ${String(whyOffline)}`;
  if (!flags.evict) return undefined;
  if (move.wasRefusedLive)
    return `${String(whyOffline)}. With --offline, its pods are down for the whole copy`;
  const budgets = await reader.list(PodDisruptionBudget, { namespace: journal.claim.namespace });
  const why = whyNotEvict({ journal, users, budgets });
  return why?.lasts ? why.text : undefined;
}

/** With the flag that could get round it. */
export function refusalText({ text, remedy }: Refusal, { copyNamespace }: MoveFlags): string {
  const hints = {
    copyNamespace: copyNamespace ? '' : '. With --copy-namespace, the copy runs elsewhere',
    attributesClass: '. Name another with --to-attributes-class, or "" for none',
  };
  return text + (remedy ? hints[remedy] : '');
}
