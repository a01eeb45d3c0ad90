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
import { isLarger } from '../../quantity.ts';
import { differences, sizeOf, type ClaimSpec } from '../../spec.ts';
import { PROTECTION } from '../../users.ts';
import { HOLD, type Journal } from '../journal.ts';
import { quotaProblem, type ResourceQuota } from './quota.ts';
import { differsByNode, meet, reachOfClass, reachOfVolume, takesPod } from './topology.ts';

// userdata-volumes goes by its record on the volume, and would hand the old one to the user's next session.
const HOME_OF = 'stowage.dev/user';
// Half of what an object's annotations may hold. A journal with no room to grow could neither commit nor turn back.
const JOURNAL_KIB = 128;

/** All that decides whether a move may begin. */
export interface Prospect {
  claim: PersistentVolumeClaim;
  volume: PersistentVolume;
  journal: Journal;
  storageClass: StorageClass | undefined;
  statefulSets: readonly StatefulSet[];
  nodes: readonly Node[];
  /** Those of the claim's namespace and of the copier's. */
  quotas: readonly ResourceQuota[];
  /** The `Available` volumes, if no provisioner would make one. */
  spares: readonly PersistentVolume[];
}

/** Why the claim cannot be moved as the journal says. */
export function obstacleTo(prospect: Prospect): string | undefined {
  return inTheClaim(prospect) ?? inTheTarget(prospect) ?? inTopology(prospect) ?? inQuota(prospect);
}

/** Provisioners ignore a claim that has a selector. */
export function provisions(
  storageClass: StorageClass | undefined,
  { selector }: ClaimSpec,
): storageClass is StorageClass {
  return (
    storageClass !== undefined && storageClass.provisioner !== 'kubernetes.io/no-provisioner' && !selector
  );
}

function inTheClaim({ claim, volume, journal, statefulSets }: Prospect): string | undefined {
  const { name, finalizers = [] } = claim.metadata;
  if (isTerminating(claim) || isTerminating(volume)) return 'it or its volume is being deleted';
  if (claim.spec?.volumeMode === 'Block') return 'it is a block volume, and only files can be copied';
  if (volume.metadata.annotations?.[HOME_OF] !== undefined)
    return "its volume is a user's home, which userdata-volumes keeps track of";
  if (Buffer.byteLength(JSON.stringify(journal)) > JOURNAL_KIB * 1024)
    return `its labels and annotations would make a journal of more than ${JOURNAL_KIB} KiB`;
  const set = statefulSets.find((candidate) => yields(candidate, name));
  if (set)
    return `it comes from a template of StatefulSet ${set.metadata.name}, which could take the name for an empty claim`;
  const finalizer = finalizers.find((candidate) => candidate !== PROTECTION && candidate !== HOLD);
  return finalizer && `its finalizer ${finalizer} would keep the name from passing to a new claim`;
}

function yields({ metadata, spec }: StatefulSet, claimName: string): boolean {
  const stem = /^(.*)-\d+$/.exec(claimName)?.[1];
  return (spec?.volumeClaimTemplates ?? []).some(
    (template) => `${String(template.metadata?.name)}-${metadata.name}` === stem,
  );
}

function inTheTarget({ journal: { claim, target } }: Prospect): string | undefined {
  const { volumeMode, volumeName, accessModes = [] } = target.spec;
  if (volumeMode === 'Block') return 'a block volume is asked for, and only files can be copied';
  if (volumeName) return `volume ${volumeName} is asked for by name, whereas a move finds a new, empty one`;
  if (differences(target.spec, claim.spec).some(({ field }) => field.startsWith('dataSource')))
    return 'another data source is asked for, whereas a move keeps the data';
  return accessModes.join() === 'ReadOnlyMany' ? 'a ReadOnlyMany volume cannot be filled' : undefined;
}

function inTopology({ volume, journal, storageClass, nodes, spares }: Prospect): string | undefined {
  const { spec } = journal.target;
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
  if (places.some((place) => meet(open, reachOfVolume(volume), place))) return undefined;
  return `no node that would take the copying pod reaches both volume ${volume.metadata.name} and a volume of class "${name}"`;
}

function fits(volume: PersistentVolume, wanted: ClaimSpec): boolean {
  const { storageClassName = '', accessModes = [], volumeMode, capacity, claimRef } = volume.spec ?? {};
  return (
    !claimRef &&
    volumeMode !== 'Block' &&
    storageClassName === wanted.storageClassName &&
    (wanted.accessModes ?? []).every((mode) => accessModes.includes(mode)) &&
    !isLarger(sizeOf(wanted), capacity?.['storage']) &&
    matchesLabels(volume, (wanted.selector ?? {}) as LabelSelector)
  );
}

function inQuota({ journal: { claim, target, copier }, quotas }: Prospect): string | undefined {
  const of = (namespace: string): ResourceQuota[] =>
    quotas.filter(({ metadata }) => metadata.namespace === namespace);
  return (
    quotaProblem(of(claim.namespace), { added: [target.spec], freed: [claim.spec] }) ??
    // A quota that is overdrawn already would bar the way back.
    quotaProblem(of(claim.namespace), { added: [claim.spec], freed: [claim.spec] }) ??
    quotaProblem(of(copier.namespace), { added: [claim.spec, target.spec] })
  );
}
