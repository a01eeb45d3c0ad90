import { evictionRefusalOf, MOVE_FINALIZER, openMove, refTo, type PlannedMove } from '@stowage/claims';
import { addFinalizer, PersistentVolumeClaim, Pod, VolumeAttachment } from '@stowage/reconcile';
import { whyTooFull } from './bytes-in-use.ts';
import { objectionTo } from './objections.ts';
import type { MoveRun } from './run.ts';

/**
 * The last check before a move. A controller's rights come with its chart, but a person's may end anywhere, so this
 * tries what the plan has not. It rejects with the server's words, or resolves to ours.
 */
export async function whyNotBegin(run: MoveRun, move: PlannedMove): Promise<string | undefined> {
  const { api, allows, flags } = run;
  const objection = await objectionTo(move, flags, api);
  if (objection) return objection;
  if (!(await allows({ verb: 'list', kind: VolumeAttachment }))) return 'you may not list volumeattachments';
  await openMove(api.dryRun, move);
  const claim = await api.get(PersistentVolumeClaim, move.journal.claim);
  if (claim) {
    const excess = await whyTooFull(api, claim, move);
    if (excess) return excess;
    await addFinalizer(api.dryRun, PersistentVolumeClaim, claim, MOVE_FINALIZER);
    await api.dryRun.delete(PersistentVolumeClaim, claim);
  }

  const { namespace } = refTo('sender', move.journal);
  for (const verb of move.journal.copier.pods ? (['patch', 'delete'] as const) : [])
    if (!(await allows({ verb, kind: Pod, namespace })))
      return `you may not ${verb} pods in namespace ${namespace}`;
  if (
    flags.maxDowntime !== undefined &&
    !(await allows({ verb: 'get', kind: Pod, subresource: 'log', namespace }))
  )
    return `you may not read the logs of pods in namespace ${namespace}, which tell the expected downtime`;
  const refusal = flags.evict ? await evictionRefusalOf(api, move.users) : undefined;
  return refusal && refusal.code !== 429 ? `its pods cannot be evicted: ${refusal.message}` : undefined;
}
