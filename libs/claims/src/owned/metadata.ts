import {
  claimantOf,
  controllerOf,
  keyOf,
  ownerKeyOf,
  ownerMarks,
  type Kind,
  type KubeObject,
  type Manifest,
  type Patch,
  type PersistentVolumeClaim,
} from '@stowage/reconcile';
import { COPIED, DELETE_WHEN_UNUSED, MADE_FROM, MIGRATION_FAILED, UNWANTED } from '../core/keys.ts';
import { fingerprint, originMarks, sizeOf } from '../core/spec.ts';
import type { WantedClaim } from './wanted.ts';

type Strings = Record<string, string>;
export type MetadataPatch = Patch<PersistentVolumeClaim['metadata']>;

/** The object whose claims are reconciled. */
export interface ClaimOwner {
  kind: Kind;
  object: KubeObject;
}

/** Whether the owner controls the claim, or the claim has no controller and bears the owner's name. */
export function isOurs(claim: KubeObject, { kind, object }: ClaimOwner): boolean {
  if (claim.metadata.namespace !== object.metadata.namespace) return false;
  const controller = controllerOf(claim);
  return controller
    ? controller.uid === object.metadata.uid
    : ownerKeyOf(claim, kind) === keyOf(object.metadata);
}

/** A plain owner reference may be a third party's doing, so it counts only for a name that the owner asks for. */
export function isOursIfNamed(claim: KubeObject, owner: ClaimOwner): boolean {
  return isOurs(claim, owner) || (claimantOf(claim) === undefined && refersTo(claim, owner));
}

export function refersTo({ metadata }: KubeObject, { object }: ClaimOwner): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === object.metadata.uid) ?? false;
}

/** As a journal names an owner's kind. */
export function kindNameOf({ kind, group }: Kind): string {
  return `${kind}.${group}`;
}

/** Without this test, a webhook that edits claims would have us replace the claim on every reconcile. */
export function madeFrom(claim: KubeObject, { spec }: WantedClaim): boolean {
  return claim.metadata.annotations?.[MADE_FROM] === fingerprint(spec);
}

export function manifestFor(
  wanted: WantedClaim,
  { kind, object }: ClaimOwner,
): Manifest<PersistentVolumeClaim> {
  const { name, spec } = wanted;
  const [copied, marks] = [copiedFrom(wanted), ownerMarks(kind, object.metadata)];
  return {
    metadata: {
      name,
      namespace: object.metadata.namespace,
      labels: { ...copied.labels, ...marks.labels },
      annotations: { ...copied.annotations, ...marks.annotations, ...originMarks(spec) },
    },
    spec: { ...spec, resources: { ...spec.resources, requests: { storage: sizeOf(spec) } } },
  };
}

/** How the owner stands to a claim of its own. */
type Standing = 'wanted' | 'unwanted' | 'condemned';

/** Marks the claim as the owner's, and takes it out of the garbage collector's reach. */
export function ownership(claim: KubeObject, owner: ClaimOwner, standing: Standing): MetadataPatch {
  const { labels, annotations } = ownerMarks(owner.kind, owner.object.metadata);
  const others = claim.metadata.ownerReferences?.filter(({ uid }) => uid !== owner.object.metadata.uid);
  return {
    labels: { ...labels, [UNWANTED]: standing === 'wanted' ? null : 'true' },
    annotations: { ...annotations, [DELETE_WHEN_UNUSED]: standing === 'condemned' ? 'true' : null },
    ownerReferences: others?.length ? others : null,
  };
}

/** The wanted labels and annotations. Those that others set stay. */
export function wantedMetadata(claim: KubeObject, wanted: WantedClaim, owner: ClaimOwner): MetadataPatch {
  const [copied, marks] = [copiedFrom(wanted), ownerMarks(owner.kind, owner.object.metadata)];
  const dropped = (record: string): Record<string, null> =>
    Object.fromEntries((claim.metadata.annotations?.[record]?.split(',') ?? []).map((key) => [key, null]));
  const records = { [COPIED.labels]: null, [COPIED.annotations]: null };
  return {
    labels: { ...dropped(COPIED.labels), ...copied.labels, ...marks.labels },
    annotations: { ...dropped(COPIED.annotations), ...records, ...copied.annotations, ...marks.annotations },
  };
}

/** The wanted labels and annotations, with the record of their keys. */
function copiedFrom(wanted: WantedClaim): { labels: Strings; annotations: Strings } {
  // A template that was pasted from a live claim must not forge our marks.
  const reserved = [UNWANTED, DELETE_WHEN_UNUSED, MADE_FROM, MIGRATION_FAILED, ...Object.values(COPIED)];
  const plain = (values: Strings = {}): Strings =>
    Object.fromEntries(Object.entries(values).filter(([key]) => !reserved.includes(key)));
  const record = (name: string, values: Strings): Strings =>
    Object.keys(values).length > 0 ? { [name]: Object.keys(values).sort().join(',') } : {};
  const [labels, annotations] = [plain(wanted.labels), plain(wanted.annotations)];
  return {
    labels,
    annotations: {
      ...annotations,
      ...record(COPIED.labels, labels),
      ...record(COPIED.annotations, annotations),
    },
  };
}
