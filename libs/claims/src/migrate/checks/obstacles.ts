import { isHome } from '../../core/homes.ts';
import { satisfies } from '../../core/volumes.ts';
import {
  isTerminating,
  type Node,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type StorageClass,
} from '@stowage/reconcile';
import { MOVE_FINALIZER } from '../../core/keys.ts';
import { isLarger } from '../../core/quantity.ts';
import { differences, sizeOf, type ClaimSpec } from '../../core/spec.ts';
import type { VolumeAttributesClass } from '../../core/unbound.ts';
import { PROTECTION } from '../../core/users.ts';
import { isLive, type Journal } from '../journal-schema.ts';
import { takesPod } from '../placement/taints.ts';
import { differsByNode, isWithin, meet, reachOfVolume, whyOutOfReach } from '../placement/topology.ts';
import { tolerationsOf } from '../pod-spec.ts';
import { volumeSpecOf } from '../temporary.ts';
import { attributesProblem, bindsLate, provisions, secretProblem } from './driver.ts';
import { quotaProblem, type ResourceQuota } from './quota.ts';
import { refusal, type Refusal } from './refusal.ts';

// Half of what an object's annotations may hold. A journal with no room to grow could neither commit nor turn back.
const JOURNAL_KIB = 128;

/** All that decides whether a move may begin. */
export interface MovePlan {
  claim: PersistentVolumeClaim;
  volume: PersistentVolume;
  journal: Journal;
  storageClass: StorageClass | undefined;
  attributesClass: VolumeAttributesClass | undefined;
  nodes: readonly Node[];
  /** Those of the claim's namespace and of the copier's. */
  quotas: readonly ResourceQuota[];
  /** The `Available` volumes that fit, if no provisioner would make one. */
  spares: readonly PersistentVolume[];
  /** From which a StatefulSet would create the claim while its name is free. */
  claimTemplates: readonly { of: string; spec: ClaimSpec }[];
}

/** Why the claim cannot be moved, in whichever way. */
export function obstacleTo(plan: MovePlan): Refusal | undefined {
  const { journal, storageClass, attributesClass } = plan;
  return (
    refusal(
      claimProblem(plan) ??
        targetProblem(plan) ??
        volumeProblem(plan) ??
        templateProblem(plan) ??
        secretProblem(storageClass),
    ) ?? refusal(attributesProblem(journal.target.spec, storageClass, attributesClass), 'attributesClass')
  );
}

/** Why its name cannot pass to a volume that has the data already. */
export function obstacleToRebinding(plan: MovePlan): Refusal | undefined {
  return refusal(claimProblem(plan) ?? templateProblem(plan) ?? replacementProblem(plan));
}

/** Why it cannot be copied as the journal says. `suitable` are the nodes on which the new volume may be. */
export function obstacleToCopy(plan: MovePlan, suitable: readonly Node[]): Refusal | undefined {
  return refusal(nodeProblem(plan, suitable)) ?? inQuota(plan);
}

function claimProblem({ claim, volume, journal }: MovePlan): string | undefined {
  const { finalizers = [] } = claim.metadata;
  if (isTerminating(claim) || isTerminating(volume)) return 'it or its volume is being deleted';
  // userdata-volumes goes by its record on the volume, and would hand the old one to the user's next session.
  if (isHome(volume) && !journal.home)
    return `its volume is a user's home, which only "kubectl stowage homes migrate" moves`;
  if (Buffer.byteLength(JSON.stringify(journal)) > JOURNAL_KIB * 1024)
    return `its labels and annotations would make a journal of more than ${JOURNAL_KIB} KiB`;
  const finalizer = finalizers.find((candidate) => candidate !== PROTECTION && candidate !== MOVE_FINALIZER);
  return finalizer && `its finalizer ${finalizer} would keep the name from passing to a new claim`;
}

/** The set may create the claim whichever way the move ends. The old volume waits for it too if the claim would not fit the new one. */
function templateProblem({ volume, journal, claimTemplates }: MovePlan): string | undefined {
  const { resources, ...spec } = volumeSpecOf(journal);
  const next = { ...volume, spec: { ...spec, capacity: resources?.requests } };
  const fits = (wanted: ClaimSpec): boolean =>
    satisfies(volume, wanted) && (satisfies(next, wanted) || !satisfies(next, journal.claim.spec));
  const misfit = claimTemplates.find((template) => !fits(template.spec));
  return (
    misfit &&
    `the claim template of ${misfit.of} asks for a size, mode or class of attributes that a volume lacks, so the set could put an empty one in its place. First give the template what the claims have now`
  );
}

function targetProblem({ journal: { claim, target } }: MovePlan): string | undefined {
  const { volumeMode = 'Filesystem', volumeName, accessModes = [] } = target.spec;
  if (volumeMode !== (claim.spec.volumeMode ?? 'Filesystem'))
    return 'a move copies files to files, and a block volume to a block volume';
  if (volumeName) return `volume ${volumeName} is asked for by name, whereas a move finds a new, empty one`;
  const limit = target.spec.resources?.limits?.['storage'];
  if (limit && isLarger(sizeOf(target.spec), limit)) return `its resources.limits.storage is only ${limit}`;
  if (differences(target.spec, claim.spec).some(({ field }) => field.startsWith('dataSource')))
    return 'another data source is asked for, whereas a move keeps the data';
  return accessModes.join() === 'ReadOnlyMany' ? 'a ReadOnlyMany volume cannot be filled' : undefined;
}

function volumeProblem({ volume, journal, storageClass, nodes, spares }: MovePlan): string | undefined {
  const gone = whyOutOfReach(volume, nodes);
  if (gone) return gone;
  const adrift = nodes.length > 1 && [volume, ...spares].find(differsByNode);
  if (adrift)
    return `volume ${adrift.metadata.name} is a hostPath that names no node, so the copy could see another node's folder. Give it a nodeAffinity`;
  const spec = volumeSpecOf(journal);
  const name = spec.storageClassName;
  const why =
    name && !storageClass ? `there is no StorageClass ${name}` : 'no provisioner would make a volume';
  return provisions(storageClass, spec) || spares.length > 0
    ? undefined
    : `${why}, and no available volume fits`;
}

function nodeProblem(
  { volume, journal, storageClass, nodes }: MovePlan,
  suitable: readonly Node[],
): string | undefined {
  const [reach, { name }] = [reachOfVolume(volume), volume.metadata];
  const open = nodes.filter((node) => takesPod(node, tolerationsOf(journal)));
  if (!meet(open, reach)) return `no node that would take the copying pod reaches volume ${name}`;
  const { provisioning } = journal.target;
  if (provisioning && bindsLate(storageClass) && !provisioning.node) return 'no node takes new pods';
  return journal.copier.pods || !reach || suitable.some((node) => isWithin(node, reach))
    ? undefined
    : `no node that would take the copying pod reaches both volume ${name} and a volume of class "${String(journal.target.spec.storageClassName)}"`;
}

function problemIn(
  { quotas }: MovePlan,
  namespace: string,
  added: ClaimSpec[],
  freed?: ClaimSpec[],
): string | undefined {
  return quotaProblem(
    quotas.filter(({ metadata }) => metadata.namespace === namespace),
    { added, freed },
  );
}

function replacementProblem(plan: MovePlan): string | undefined {
  const { claim, target } = plan.journal;
  return (
    problemIn(plan, claim.namespace, [target.spec], [claim.spec]) ??
    // A quota that is overdrawn already would bar the way back.
    problemIn(plan, claim.namespace, [claim.spec], [claim.spec])
  );
}

function inQuota(plan: MovePlan): Refusal | undefined {
  const { journal } = plan;
  const { claim, target, copier } = journal;
  const beside =
    (isLive(journal) || target.provisioning) && problemIn(plan, claim.namespace, [volumeSpecOf(journal)]);
  return (
    refusal(replacementProblem(plan)) ??
    refusal(
      isLive(journal) ? undefined : problemIn(plan, copier.namespace, [claim.spec, volumeSpecOf(journal)]),
      'copyNamespace',
    ) ??
    refusal(beside && `${beside} to have the new volume made beside the old one`)
  );
}
