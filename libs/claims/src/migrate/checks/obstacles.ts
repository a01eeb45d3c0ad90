import {
  isTerminating,
  matchesLabels,
  type LabelSelector,
  type Node,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type StatefulSet,
  type StorageClass,
} from '@stowage/reconcile';
import { HOME_USER, MOVE_FINALIZER } from '../../core/keys.ts';
import { isLarger } from '../../core/quantity.ts';
import { differences, sizeOf, type ClaimSpec } from '../../core/spec.ts';
import type { VolumeAttributesClass } from '../../core/unbound.ts';
import { PROTECTION } from '../../core/users.ts';
import { isFromTemplate } from '../../workloads/uses.ts';
import type { Journal } from '../journal-schema.ts';
import { volumeSpecOf } from '../temporary.ts';
import { attributesProblem, NO_PROVISIONER, secretProblem } from './driver.ts';
import { quotaProblem, type ResourceQuota } from './quota.ts';
import { refusal, type Refusal } from './refusal.ts';
import { differsByNode, meet, reachOfClass, reachOfVolume, takesPod, whyOutOfReach } from './topology.ts';

// userdata-volumes goes by its record on the volume, and would hand the old one to the user's next session.
// Half of what an object's annotations may hold. A journal with no room to grow could neither commit nor turn back.
const JOURNAL_KIB = 128;

/** All that decides whether a move may begin. */
export interface MovePlan {
  claim: PersistentVolumeClaim;
  volume: PersistentVolume;
  journal: Journal;
  storageClass: StorageClass | undefined;
  attributesClass: VolumeAttributesClass | undefined;
  statefulSets: readonly StatefulSet[];
  nodes: readonly Node[];
  /** Those of the claim's namespace and of the copier's. */
  quotas: readonly ResourceQuota[];
  /** The `Available` volumes, if no provisioner would make one. */
  spares: readonly PersistentVolume[];
}

/** Why the claim cannot be moved as the journal says. */
export function obstacleTo(plan: MovePlan): Refusal | undefined {
  const { journal, storageClass, attributesClass } = plan;
  return (
    refusal(
      claimProblem(plan) ?? targetProblem(plan) ?? topologyProblem(plan) ?? secretProblem(storageClass),
    ) ??
    refusal(attributesProblem(journal.target.spec, storageClass, attributesClass), 'attributesClass') ??
    inQuota(plan)
  );
}

/** Provisioners ignore a claim that has a selector. */
export function provisions(
  storageClass: StorageClass | undefined,
  { selector }: ClaimSpec,
): storageClass is StorageClass {
  return storageClass !== undefined && storageClass.provisioner !== NO_PROVISIONER && !selector;
}

export function bindsLate(storageClass: StorageClass | undefined): boolean {
  return storageClass?.volumeBindingMode === 'WaitForFirstConsumer';
}

function claimProblem({ claim, volume, journal, statefulSets }: MovePlan): string | undefined {
  const { name, finalizers = [] } = claim.metadata;
  if (isTerminating(claim) || isTerminating(volume)) return 'it or its volume is being deleted';
  if (claim.spec?.volumeMode === 'Block') return 'it is a block volume, and only files can be copied';
  if (volume.metadata.annotations?.[HOME_USER] !== undefined)
    return "its volume is a user's home, which userdata-volumes keeps track of";
  if (Buffer.byteLength(JSON.stringify(journal)) > JOURNAL_KIB * 1024)
    return `its labels and annotations would make a journal of more than ${JOURNAL_KIB} KiB`;
  const set = statefulSets.find((candidate) => isFromTemplate(candidate, name));
  if (set)
    return `it comes from a template of StatefulSet ${set.metadata.name}, which could take the name for an empty claim`;
  const finalizer = finalizers.find((candidate) => candidate !== PROTECTION && candidate !== MOVE_FINALIZER);
  return finalizer && `its finalizer ${finalizer} would keep the name from passing to a new claim`;
}

function targetProblem({ journal: { claim, target } }: MovePlan): string | undefined {
  const { volumeMode, volumeName, accessModes = [] } = target.spec;
  if (volumeMode === 'Block') return 'a block volume is asked for, and only files can be copied';
  if (volumeName) return `volume ${volumeName} is asked for by name, whereas a move finds a new, empty one`;
  const limit = target.spec.resources?.limits?.['storage'];
  if (limit && isLarger(sizeOf(target.spec), limit)) return `its resources.limits.storage is only ${limit}`;
  if (differences(target.spec, claim.spec).some(({ field }) => field.startsWith('dataSource')))
    return 'another data source is asked for, whereas a move keeps the data';
  return accessModes.join() === 'ReadOnlyMany' ? 'a ReadOnlyMany volume cannot be filled' : undefined;
}

function topologyProblem({ volume, journal, storageClass, nodes, spares }: MovePlan): string | undefined {
  const gone = whyOutOfReach(volume, nodes);
  if (gone) return gone;
  const spec = volumeSpecOf(journal);
  const name = spec.storageClassName ?? '';
  const fitting = spares.filter((spare) => fits(spare, spec));
  const adrift = nodes.length > 1 && [volume, ...fitting].find(differsByNode);
  if (adrift)
    return `volume ${adrift.metadata.name} is a hostPath that names no node, so the copy could see another node's folder. Give it a nodeAffinity`;
  const places = provisions(storageClass, spec) ? [reachOfClass(storageClass)] : fitting.map(reachOfVolume);
  if (places.length === 0) {
    const why =
      name && !storageClass ? `there is no StorageClass ${name}` : 'no provisioner would make a volume';
    return `${why}, and no available volume fits`;
  }
  const open = nodes.filter((node) => takesPod(node, journal.copier.tolerates));
  const unplaced =
    journal.target.provisioning && bindsLate(storageClass) && !journal.target.provisioning.node;
  if (!unplaced && places.some((place) => meet(open, reachOfVolume(volume), place))) return undefined;
  return `no node that would take the copying pod reaches both volume ${volume.metadata.name} and a volume of class "${name}"`;
}

function fits(volume: PersistentVolume, wanted: ClaimSpec): boolean {
  const { storageClassName = '', accessModes = [], volumeMode, capacity, claimRef } = volume.spec ?? {};
  return (
    !claimRef &&
    volumeMode !== 'Block' &&
    storageClassName === wanted.storageClassName &&
    volume.spec?.volumeAttributesClassName === wanted.volumeAttributesClassName &&
    (wanted.accessModes ?? []).every((mode) => accessModes.includes(mode)) &&
    !isLarger(sizeOf(wanted), capacity?.['storage']) &&
    matchesLabels(volume, (wanted.selector ?? {}) as LabelSelector)
  );
}

function inQuota({ journal, quotas }: MovePlan): Refusal | undefined {
  const { claim, target, copier } = journal;
  const problem = (namespace: string, added: ClaimSpec[], freed: ClaimSpec[] = []): string | undefined =>
    quotaProblem(
      quotas.filter(({ metadata }) => metadata.namespace === namespace),
      { added, freed },
    );
  const beside = target.provisioning && problem(claim.namespace, [volumeSpecOf(journal)]);
  return (
    refusal(problem(claim.namespace, [target.spec], [claim.spec])) ??
    // A quota that is overdrawn already would bar the way back.
    refusal(problem(claim.namespace, [claim.spec], [claim.spec])) ??
    refusal(problem(copier.namespace, [claim.spec, volumeSpecOf(journal)]), 'copyNamespace') ??
    refusal(beside && `${beside} to have the new volume made beside the old one`)
  );
}
