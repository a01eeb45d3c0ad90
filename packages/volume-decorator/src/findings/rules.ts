import type { Finding } from '../api.ts';
import { accessModeConflict, rolloutDeadlock } from './access-modes.ts';
import { attachFailed, mountFailed, staleAttachment } from './attachments.ts';
import { deletionBlocked, volumeDeleting } from './deletion.ts';
import { worstFirst, type Evidence, type Rule } from './finding.ts';
import { moveBlocked } from './move.ts';
import { nodeUnavailable } from './node.ts';
import { modifyFailed, resizeUnfinished } from './resize.ts';
import { unbound } from './unbound.ts';
import { fillingUp, nearlyFull, nearlyOutOfInodes, oversized } from './usage.ts';

const ALWAYS: Rule[] = [
  nodeUnavailable,
  attachFailed,
  mountFailed,
  staleAttachment,
  nearlyFull,
  nearlyOutOfInodes,
];
const DURING_A_MOVE: Rule[] = [moveBlocked, ...ALWAYS];
/** A move deletes, unbinds and shares claims on purpose. */
const OTHERWISE: Rule[] = [
  ...[volumeDeleting, unbound, deletionBlocked, accessModeConflict, rolloutDeadlock],
  ...[resizeUnfinished, modifyFailed, ...ALWAYS, fillingUp, oversized],
];

/** What is wrong with a claim, the worst first, and how long until time alone may change that. */
export function judge(
  known: Omit<Evidence, 'isPast'>,
  now: string,
): { findings: Finding[]; changesInMs: number | undefined } {
  const waits: number[] = [];
  const isPast = (time: string, ms: number): boolean => {
    const left = Date.parse(time) + ms - Date.parse(now);
    if (left > 0) waits.push(left);
    return left <= 0;
  };
  const evidence = { ...known, isPast };
  const findings = (known.isMoving ? DURING_A_MOVE : OTHERWISE).flatMap((rule) => rule(evidence) ?? []);
  return {
    findings: findings.sort(worstFirst),
    changesInMs: waits.length > 0 ? Math.min(...waits) : undefined,
  };
}
