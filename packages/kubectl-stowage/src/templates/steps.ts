// Claim templates cannot be edited, so a set is deleted without its pods, and created again around them.
import { LACKS_MANAGERS, lacksManagers, managersOf, type ClaimTemplate } from '@stowage/claims';
import {
  builtin,
  controllerOf,
  type KubeObject,
  isTerminating,
  type Manifest,
  type PersistentVolumeClaim,
  type StatefulSet,
} from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import type { Recreation } from './record.ts';

export interface ControllerRevision extends KubeObject {
  data?: { spec?: { template?: { metadata?: object; spec?: object } } };
}
export const ControllerRevision = builtin<ControllerRevision>(
  'apps/v1',
  'ControllerRevision',
  'controllerrevisions',
);

interface State {
  recreation: Recreation;
  set: StatefulSet | undefined;
  /** The one that the record names, while there is no set. */
  revision?: ControllerRevision | undefined;
  /** The namespace's. */
  claims: readonly PersistentVolumeClaim[];
}

/** One write, or a wait. They are listed in their order. */
export type Step =
  | { name: 'record'; recreation: Recreation }
  | { name: 'retainClaims' | 'delete' | 'restoreManagers'; set: StatefulSet }
  | { name: 'disown' | 'own'; set: StatefulSet; claim: PersistentVolumeClaim }
  | { name: 'create'; manifest: Manifest<StatefulSet> }
  | { name: 'forget' }
  | { name: 'wait'; text: string; lasts?: boolean };

export function recreationOf(set: StatefulSet, templates: ClaimTemplate[]): Recreation {
  const manifest = manifestOf(set, templates, set.spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted);
  return {
    version: 1,
    uid: set.metadata.uid,
    manifest,
    revision: set.status?.updateRevision ?? '',
    managers: managersOf(set),
    claims: [],
    deleting: false,
  };
}

export function nextStep({ recreation, set, revision, claims }: State): Step {
  // Whoever has deleted the set before us wants it gone.
  if (!set) return recreation.deleting ? create(recreation, revision) : { name: 'forget' };
  if (set.metadata.uid !== recreation.uid) return settle({ recreation, set, claims });
  if (isTerminating(set))
    return recreation.deleting
      ? { name: 'wait', text: `it is held by ${String(set.metadata.finalizers?.join(', '))}` }
      : { name: 'forget' };

  const { volumeClaimTemplates = [], persistentVolumeClaimRetentionPolicy: policy } =
    recreation.manifest.spec ?? {};
  const owned = claims.filter(({ metadata }) =>
    metadata.ownerReferences?.some(({ uid }) => uid === recreation.uid),
  );
  const current = {
    ...recreation,
    manifest: manifestOf(set, volumeClaimTemplates, policy?.whenDeleted),
    revision: set.status?.updateRevision ?? '',
    claims: [...new Set([...recreation.claims, ...owned.map(({ metadata }) => metadata.uid)])],
  };
  if (!isDeepStrictEqual(JSON.parse(JSON.stringify(current)), recreation))
    return { name: 'record', recreation: current };
  // Orphaning misses a reference that the set's controller adds meanwhile, and the garbage collector then takes the claim.
  if (set.spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted === 'Delete')
    return { name: 'retainClaims', set };
  const why = whyUnsettled(set);
  if (why) return { name: 'wait', text: why };
  if (owned[0]) return { name: 'disown', set, claim: owned[0] };
  return recreation.deleting
    ? { name: 'delete', set }
    : { name: 'record', recreation: { ...recreation, deleting: true } };
}

/** A new set takes its template's revision for the current one, and would give it to any pod that it makes again. */
export function whyUnsettled({ metadata, spec, status }: StatefulSet): string | undefined {
  if (status?.observedGeneration !== metadata.generation)
    return 'its controller has not seen its latest spec';
  const isRolling =
    spec?.updateStrategy?.type !== 'OnDelete' && status?.currentRevision !== status?.updateRevision;
  return isRolling ? 'its rollout is not complete' : undefined;
}

/**
 * The pod template comes from the revision that the set has left, so no pod restarts. Nor can a forged record start
 * other pods, or a stale one bring back a set that was since deleted with its dependents.
 */
function create(
  { manifest: { metadata, spec } }: Recreation,
  revision: ControllerRevision | undefined,
): Step {
  const isLeft = revision?.metadata.name.startsWith(`${metadata.name}-`) && !controllerOf(revision);
  const stored = isLeft ? revision?.data?.spec?.template : undefined;
  if (!spec || !stored)
    return {
      name: 'wait',
      text: 'its revision is gone too. If the set is not wanted, delete the ConfigMap',
      lasts: true,
    };
  const template = { metadata: stored.metadata, spec: stored.spec } as typeof spec.template;
  const annotations = { ...metadata.annotations, ...LACKS_MANAGERS };
  return {
    name: 'create',
    manifest: { metadata: { ...metadata, annotations }, spec: { ...spec, template } },
  };
}

/** The set's controller owns only the claims of its pods, and not those of replicas that it once had. */
function settle({ recreation, set, claims }: State & { set: StatefulSet }): Step {
  if (isTerminating(set)) return { name: 'forget' };
  if (lacksManagers(set)) return { name: 'restoreManagers', set };
  const deletes = set.spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted === 'Delete';
  const claim = claims.find(
    (each) => deletes && recreation.claims.includes(each.metadata.uid) && !controllerOf(each),
  );
  if (claim) return { name: 'own', set, claim };
  return set.status?.observedGeneration
    ? { name: 'forget' }
    : { name: 'wait', text: 'its controller has not seen it' };
}

function manifestOf(
  { metadata, spec }: StatefulSet,
  volumeClaimTemplates: ClaimTemplate[],
  whenDeleted: string | undefined,
): Manifest<StatefulSet> {
  const { namespace, name, labels, annotations, ownerReferences } = metadata;
  const persistentVolumeClaimRetentionPolicy = { ...spec?.persistentVolumeClaimRetentionPolicy, whenDeleted };
  return {
    metadata: { namespace, name, labels, annotations, ownerReferences },
    spec: spec && { ...spec, volumeClaimTemplates, persistentVolumeClaimRetentionPolicy },
  };
}
