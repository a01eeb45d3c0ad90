import { printable, type Ref } from '@stowage/reconcile';
import { SEVERITIES, type Finding, type IdleAttachment, type Severity, type Usage } from '../api.ts';
import { short } from '../decisions/text.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';

/** How long Kubernetes and a healthy driver may take to provision, attach, mount or detach a volume. */
export const PATIENCE_MS = 2 * 60_000;

/** What the rules judge a claim by. */
export interface Evidence extends ClaimFacts {
  usage: Usage;
  fullAt: string | undefined;
  idleAttachments: readonly IdleAttachment[];
  nearlyFullPercent: number;
  /** Whether it is now at least this long after that time. Rules have no other clock, so each wait sets a timer. */
  isPast: (time: string, ms: number) => boolean;
}

export type Rule = (evidence: Evidence) => Finding | undefined;

/** A sentence, with or without the words of a command that follows it. */
export type NextStep = string | { text: string; command: readonly string[] };

export function finding(severity: Severity, reason: string, cause: string, step: NextStep): Finding {
  const { text, command } = typeof step === 'string' ? { text: step, command: undefined } : step;
  // A name that would have to be escaped or cut makes no command that works.
  const isExact = command?.every((word) => short(printable(word)) === word);
  const line = isExact && command ? { command: command.map(shellWord).join(' ') } : {};
  return { reason, severity, message: `${cause} ${text}`, ...line };
}

/** The words of `kubectl VERB NAME -n NAMESPACE`. */
export function kubectl(verb: string, { namespace, name }: Ref, ...flags: string[]): string[] {
  return ['kubectl', ...verb.split(' '), name, ...(namespace ? ['-n', namespace] : []), ...flags];
}

/** For where there is no room for a command of its own. */
export function sentenceOf({ message, command }: Finding): string {
  return command ? `${message} Command: ${command}` : message;
}

export function worstFirst(a: Pick<Finding, 'severity'>, b: Pick<Finding, 'severity'>): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}

function shellWord(word: string): string {
  return /^[\w./:=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
