import { isToBeReclaimed } from '../../core/erase.ts';
import { isHome } from '../../core/homes.ts';
import { isUnbindable } from '../../core/volumes.ts';
import { obstacleToRebinding } from '../checks/obstacles.ts';
import { refusal, type Refusal } from '../checks/refusal.ts';
import { boundVolumeOf, draftFor, type MoveRequest } from '../draft.ts';
import type { Journal } from '../journal-schema.ts';
import { place } from '../placement/place.ts';
import { reachOfVolume, whyOutOfReach } from '../placement/topology.ts';
import { planFacts } from '../plan-facts.ts';
import type { PlanSource } from '../plan-source.ts';
import type { PlannedMove } from '../plan.ts';
import type { EndedMove } from '../retained.ts';

interface UndoRequest extends Pick<MoveRequest, 'claim' | 'companions'> {
  former: EndedMove;
}

/** Works out the claim's return to a volume that a move has retained, with the spec that it had there. */
export async function planUndo(
  source: PlanSource,
  { former, companions, ...request }: UndoRequest,
): Promise<PlannedMove | { refusal: Refusal }> {
  const bound = await boundVolumeOf(source.reader, request.claim);
  if ('refusal' in bound) return bound;
  const { claim, volume } = bound;
  const { name, uid } = former.volume.metadata;
  const { volumeName, ...spec } = former.journal.claim.spec;
  const copier = { namespace: claim.metadata.namespace ?? '' };
  const draft = draftFor({ claim, spec, copier, companions }, volume);
  const target = {
    ...draft.target,
    spec,
    volume: { name, uid, reclaimPolicy: former.journal.reclaimPolicy },
  };
  const journal: Journal = { ...draft, target, undoes: (former.journal.undoes ?? 0) + 1 };

  const facts = { ...(await planFacts(source, claim, journal)), claim, volume, journal };
  const obstacle =
    refusal(formerProblem(former) ?? whyOutOfReach(former.volume, facts.nodes)) ?? obstacleToRebinding(facts);
  if (obstacle) return { refusal: obstacle };
  const offered = { of: `volume ${name}`, reach: reachOfVolume(former.volume) };
  const placed = place({ ...facts, offered, storageClass: undefined, destination: {}, tolerations: [] });
  if ('problem' in placed) return { refusal: { text: placed.problem } };

  const admitted = await source.admit({ ...journal, target: { ...target, placement: placed.placement } });
  if ('refusal' in admitted) return admitted;
  return { volume, journal: admitted, provisioned: false, wasRefusedLive: false, users: facts.users };
}

function formerProblem({ volume }: EndedMove): string | undefined {
  const { name } = volume.metadata;
  if (isToBeReclaimed(volume)) return `volume ${name} is being deleted`;
  if (isHome(volume)) return `volume ${name} is a user's home now`;
  if (!isUnbindable(volume)) return `volume ${name} has another claim now`;
  return undefined;
}
