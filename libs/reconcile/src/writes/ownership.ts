import { describe, keyIn, type Kind } from '../kinds/kind.ts';
import { controllerOf, type KubeObject, type Manifest, type ObjectMeta, type Ref } from '../kinds/object.ts';

const OWNER_LABEL = 'stowage.dev/owner-kind';
export const OWNER_ANNOTATION = 'stowage.dev/owner';
/** Repeats the owner reference, which a backup drops. */
const REFERENCE_ANNOTATION = 'stowage.dev/owner-reference';

/** How children are marked. */
export interface Ownership {
  /**
   * `reference` (the default): a controller owner reference, so that Kubernetes deletes the child with its owner.
   * `label`: a label and an annotation. The child outlives its owner, may be in any namespace, and belongs to a
   * later owner of the same name.
   */
  by?: 'reference' | 'label';
  /** Set `blockOwnerDeletion` on the reference. */
  blockOwnerDeletion?: boolean;
}

export interface Owner {
  kind: Kind;
  apiVersion: string;
  object: KubeObject;
}

/** The key of the child's owner, if that is of this kind. Either mark counts, so the marking can be changed. */
export function ownerKeyOf(child: KubeObject, kind: Kind): string | undefined {
  const controller = controllerOf(child);
  if (controller) {
    const group = controller.apiVersion.includes('/') ? controller.apiVersion.split('/')[0] : '';
    if (controller.kind !== kind.kind || group !== kind.group) return undefined;
    return keyIn(kind, { namespace: child.metadata.namespace, name: controller.name });
  }
  const mark = child.metadata.annotations?.[OWNER_ANNOTATION];
  return mark?.startsWith(markPrefix(kind)) ? mark.slice(markPrefix(kind).length) : undefined;
}

export function isChildOf(child: KubeObject, { kind, object }: Omit<Owner, 'apiVersion'>): boolean {
  const controller = controllerOf(child);
  return controller
    ? controller.uid === object.metadata.uid
    : ownerKeyOf(child, kind) === keyIn(kind, object.metadata);
}

/**
 * Whether the child's reference led to an earlier owner of this name, as after a restore. Where the owner is still
 * the same, somebody took the reference off on purpose.
 */
export function hadOwnerOfSameName(child: KubeObject, owner: Omit<Owner, 'apiVersion'>): boolean {
  const [name, uid] = child.metadata.annotations?.[REFERENCE_ANNOTATION]?.split(' ') ?? [];
  return name === markOf(owner.kind, owner.object.metadata) && uid !== owner.object.metadata.uid;
}

/** Who has marked the object as theirs, for messages. */
export function claimantOf(object: KubeObject): string | undefined {
  const controller = controllerOf(object);
  if (!controller) return object.metadata.annotations?.[OWNER_ANNOTATION];
  return `${controller.kind} ${controller.name} (UID ${controller.uid})`;
}

export function withOwner<T extends KubeObject>(
  manifest: Manifest<T>,
  owner: Owner,
  ownership: Ownership,
): Manifest<T> {
  const { metadata } = manifest;
  const marks =
    ownership.by === 'label' ? labelMarks(metadata, owner) : referenceMarks(metadata, owner, ownership);
  return { ...manifest, metadata: { ...metadata, ...marks } };
}

/** The marks of ownership by label, for a child that is not written with `children.apply`. */
export function ownerMarks(kind: Kind, owner: Ref): Required<Pick<ObjectMeta, 'labels' | 'annotations'>> {
  // The name is in an annotation because it may be too long for a label.
  return {
    labels: { [OWNER_LABEL]: kind.kind },
    annotations: { [OWNER_ANNOTATION]: markOf(kind, owner) },
  };
}

function labelMarks(child: Partial<ObjectMeta>, { kind, object }: Owner): Partial<ObjectMeta> {
  const { labels, annotations } = ownerMarks(kind, object.metadata);
  return { labels: { ...child.labels, ...labels }, annotations: { ...child.annotations, ...annotations } };
}

function referenceMarks(
  child: Partial<ObjectMeta>,
  owner: Owner,
  { blockOwnerDeletion }: Ownership,
): Partial<ObjectMeta> {
  const { kind, apiVersion, object } = owner;
  const { name, namespace, uid } = object.metadata;
  // The garbage collector would find no such owner beside the child, and delete the child.
  if (namespace !== undefined && child.namespace !== namespace) {
    throw new TypeError(
      `${describe(kind, object.metadata)} can own objects outside its namespace only by label`,
    );
  }
  const reference = { apiVersion, kind: kind.kind, name, uid, controller: true, blockOwnerDeletion };
  return {
    ownerReferences: [...(child.ownerReferences ?? []), reference],
    annotations: { ...child.annotations, [REFERENCE_ANNOTATION]: `${markOf(kind, object.metadata)} ${uid}` },
  };
}

function markOf(kind: Kind, owner: Ref): string {
  return markPrefix(kind) + keyIn(kind, owner);
}

function markPrefix(kind: Kind): string {
  return `${kind.kind}${kind.group && '.'}${kind.group}/`;
}
