import type { Pod } from '@stowage/reconcile';
import { bindsLate, provisions, whyNoSecondMount } from './checks/driver.ts';
import { obstacleTo, obstacleToCopy } from './checks/obstacles.ts';
import type { Refusal } from './checks/refusal.ts';
import { boundVolumeOf, draftFor, type MoveRequest } from './draft.ts';
import { suitsJob, type Journal, type Pods } from './journal-schema.ts';
import type { Move } from './journal.ts';
import { nodeToProvisionFor, place } from './placement/place.ts';
import { taintsAround } from './placement/taints.ts';
import { planFacts } from './plan-facts.ts';
import type { PlanSource } from './plan-source.ts';
import { volumeSpecOf } from './temporary.ts';

export interface PlannedMove extends Move {
  /** Whether a provisioner will make the new volume. Else it is one that exists. */
  provisioned: boolean;
  /** Why the move is not live, if its copier could have made it so. */
  whyOffline?: string;
  /** That is the server's refusal of the live copy, which may be mended, and no nature of the volume. */
  wasRefusedLive: boolean;
  /** The scheduled pods that use the claim. */
  users: readonly Pod[];
}

/** Works out a move and checks all that can be known beforehand. It writes nothing. */
export async function planMove(
  source: PlanSource,
  request: MoveRequest,
): Promise<PlannedMove | { refusal: Refusal }> {
  const { copier, destination = {}, bytesPerSecond } = request;
  const bound = await boundVolumeOf(source.reader, request.claim);
  if ('refusal' in bound) return bound;
  const { claim, volume } = bound;

  const draft = draftFor({ ...request, claim }, volume);
  const facts = { ...(await planFacts(source, claim, draft)), claim, volume };
  const obstacle = obstacleTo({ ...facts, journal: draft });
  if (obstacle) return { refusal: obstacle };
  const placed = place({ ...facts, destination, tolerations: copier.tolerations ?? [] });
  if ('problem' in placed) return { refusal: { text: placed.problem } };

  const { storageClass, users } = facts;
  const provisioned = provisions(storageClass, volumeSpecOf(draft));
  const journalWith = (pods: Pods | undefined): Journal => {
    const isElsewhere = provisioned && !pods?.live && copier.namespace !== draft.claim.namespace;
    const node = bindsLate(storageClass) && { node: nodeToProvisionFor(facts, placed, draft.claim.uid) };
    const target = {
      ...draft.target,
      reclaimPolicy: storageClass?.reclaimPolicy ?? 'Retain',
      placement: placed.placement,
      provisioning: isElsewhere ? { ...node } : undefined,
    };
    return {
      ...draft,
      target,
      copier: { ...draft.copier, tolerates: taintsAround(volume, facts.nodes), pods },
    };
  };

  const given = request.whyOffline ?? whyNoSecondMount(draft.claim.spec, volume, facts.oldClass);
  let whyOffline = given;
  let refusal: Refusal | undefined;
  for (const pods of waysToCopy(draft, { copier, bytesPerSecond, whyOffline })) {
    const tried = journalWith(pods);
    const objection = obstacleToCopy({ ...facts, journal: tried }, placed.nodes);
    const journal = objection ? { refusal: objection } : await source.admit(tried);
    if (!('refusal' in journal))
      return { volume, journal, provisioned, whyOffline, wasRefusedLive: whyOffline !== given, users };
    if (pods?.live) whyOffline = journal.refusal.text;
    else refusal ??= journal.refusal;
  }
  return { refusal: refusal ?? { text: 'a block volume is copied only where the copier is live' } };
}

/** The best first. `undefined` is one Job, which asks the least of a cluster. */
function waysToCopy(
  draft: Journal,
  { copier, bytesPerSecond, whyOffline }: Pick<MoveRequest, 'copier' | 'bytesPerSecond' | 'whyOffline'>,
): (Pods | undefined)[] {
  const pods = (whyOffline ? [false] : [true, false]).map((live) => ({ live, bytesPerSecond }));
  return [...(copier.live ? pods : []), ...(suitsJob(draft, bytesPerSecond) ? [undefined] : [])];
}
