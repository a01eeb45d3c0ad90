import {
  evictionRefusalOf,
  MOVE_FINALIZER,
  openMove,
  PodDisruptionBudget,
  refTo,
  unreadyNodesOf,
  whyNotEvict,
  type PlannedMove,
} from '@stowage/claims';
import { addFinalizer, PersistentVolumeClaim, Pod, VolumeAttachment } from '@stowage/reconcile';
import type { Run } from './run.ts';

/**
 * A controller's rights come with its chart. A person's may end anywhere, so this tries what the plan has not. It
 * rejects with the server's words, or resolves to ours.
 */
export async function whyNotPermitted(
  run: Run,
  claim: PersistentVolumeClaim,
  move: PlannedMove,
): Promise<string | undefined> {
  const { api, allows, flags } = run;
  await api.list(VolumeAttachment);
  await openMove(api.dryRun, move);
  await addFinalizer(api.dryRun, PersistentVolumeClaim, claim, MOVE_FINALIZER);
  await api.dryRun.delete(PersistentVolumeClaim, claim);

  const { namespace } = refTo('sender', move.journal);
  for (const verb of move.journal.copier.pods ? (['patch', 'delete'] as const) : [])
    if (!(await allows({ verb, kind: Pod, namespace })))
      return `you may not ${verb} pods in namespace ${namespace}`;
  if (
    flags.maxDowntime !== undefined &&
    !(await allows({ verb: 'get', kind: Pod, subresource: 'log', namespace }))
  )
    return `you may not read the logs of pods in namespace ${namespace}, which tell the expected downtime`;
  return flags.evict ? whyNeverEvicted(run, move) : undefined;
}

/** A budget that is spent for now is waited for, once the copy is ready. */
async function whyNeverEvicted(
  { api, claim: { namespace } }: Run,
  { journal, users }: PlannedMove,
): Promise<string | undefined> {
  const budgets = await api.list(PodDisruptionBudget, { namespace });
  const why = whyNotEvict({ journal, users, budgets, unreadyNodes: await unreadyNodesOf(api, users) });
  if (why?.lasts) return why.text;
  const refusal = await evictionRefusalOf(api, users);
  return refusal && refusal.code !== 429 ? `its pods cannot be evicted: ${refusal.message}` : undefined;
}
