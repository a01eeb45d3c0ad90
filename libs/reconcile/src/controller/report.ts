import { hasConditions, type Condition } from '../kinds/conditions.ts';
import { field, sameJson } from '../kinds/json.ts';
import type { Kind } from '../kinds/kind.ts';
import { timestamp, type KubeObject } from '../kinds/object.ts';
import type { Api } from '../writes/api.ts';
import { NO_STATUS, TerminalError } from '../writes/errors.ts';
import type { EventSink } from '../writes/events.ts';
import { clipped, printable } from '../writes/text.ts';
import type { Outcome } from './outcome.ts';

const MESSAGE_BYTES = 4096;
const OUR_TYPES = ['Ready', 'Reconciling', 'Stalled'];

type Reported = KubeObject & { status?: { conditions?: Condition[]; observedGeneration?: number } };

/** See `Context.report`. */
export async function report(
  api: Api,
  events: EventSink,
  kind: Kind,
  object: Reported,
  outcome: Outcome,
): Promise<KubeObject> {
  const own = outcome.status as object | undefined;
  const writing = hasConditions(kind)
    ? writeConditions(api, kind, object, { ...own, ...conditionsFor(object, outcome) })
    : api.setStatus<Reported>(kind, object, { ...own });
  const result = await writing.catch((error: unknown) => {
    if (error instanceof TerminalError && error.reason === NO_STATUS) return object;
    throw error;
  });

  const { state, reason, message } = outcome;
  const visible = hasConditions(kind) && result.status?.conditions !== undefined;
  if (!visible && state !== 'ready') {
    events.record(kind, result, { type: state === 'waiting' ? 'Normal' : 'Warning', reason, message });
  }
  return result;
}

/** Another project's CRD may prune our fields. Until the object shows that it has room, ask before writing. */
async function writeConditions(
  api: Api,
  kind: Kind<Reported>,
  object: Reported,
  status: object,
): Promise<Reported> {
  if (object.status?.observedGeneration === undefined) {
    const kept = await api.dryRun.setStatus(kind, object, status);
    if (sameJson(field(kept, 'status') ?? {}, object.status ?? {})) return object;
  }
  return api.setStatus(kind, object, status);
}

/** As kstatus reads them: `Reconciling` and `Stalled` are present only while true, and never together. */
function conditionsFor(
  object: Reported,
  outcome: Outcome,
  now = timestamp(),
): NonNullable<Reported['status']> {
  const { generation: observedGeneration } = object.metadata;
  const before = object.status?.conditions ?? [];
  const since = ({ type, status }: Pick<Condition, 'type' | 'status'>): string | undefined =>
    before.find((old) => old.type === type && old.status === status)?.lastTransitionTime;
  const condition = (type: string, status: Condition['status']): Condition => ({
    type,
    status,
    reason: outcome.reason,
    message: clipped(printable(outcome.message), MESSAGE_BYTES),
    observedGeneration,
    lastTransitionTime: since({ type, status }) ?? now,
  });
  const standard =
    outcome.state === 'ready'
      ? [condition('Ready', 'True')]
      : [
          condition('Ready', 'False'),
          condition(outcome.state === 'stalled' ? 'Stalled' : 'Reconciling', 'True'),
        ];
  const given = (outcome.status as Reported['status'])?.conditions ?? [];
  const authors = given
    .filter(({ type }) => !OUR_TYPES.includes(type))
    .map((own) => ({ ...own, lastTransitionTime: since(own) ?? own.lastTransitionTime }));
  const ours = new Map([...standard, ...authors].map((one) => [one.type, one]));

  // Each keeps its place, so that two writers with their own orders do not take turns for ever.
  const kept = before.flatMap((old) => ours.get(old.type) ?? (OUR_TYPES.includes(old.type) ? [] : old));
  return { observedGeneration, conditions: [...new Set([...kept, ...ours.values()])] };
}
