import { openMove } from '../src/migrate/journal.ts';
import type { Api, PersistentVolumeClaim } from '@stowage/reconcile';
import type { ClaimSpec } from '../src/core/spec.ts';
import { liveSource } from '../src/migrate/plan-source.ts';
import { planMove } from '../src/migrate/plan.ts';

/** Leaves the claim as a command would that was interrupted after its first write. */
export async function openJournal(api: Api, claim: PersistentVolumeClaim, spec: ClaimSpec) {
  const move = await planMove(liveSource(api), {
    claim,
    spec,
    copier: { namespace: claim.metadata.namespace! },
  });
  if ('refusal' in move) throw new Error(move.refusal.text);
  await openMove(api, move);
}
