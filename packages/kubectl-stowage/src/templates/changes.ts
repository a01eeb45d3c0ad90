import { bytesOf, CLASS_ANNOTATION, sizeOf, type ClaimTemplate } from '@stowage/claims';
import type { StatefulSet } from '@stowage/reconcile';

/** What a person asks to change of claims. */
export interface Changes {
  toClass?: string | undefined;
  size?: string | undefined;
  /** `''` for none. */
  toAttributesClass?: string | undefined;
}

/** All the set's templates, with those of these names changed. `undefined` if that changes nothing. */
export function changedTemplates(
  { spec }: StatefulSet,
  names: readonly string[],
  changes: Changes,
): ClaimTemplate[] | undefined {
  const present = spec?.volumeClaimTemplates ?? [];
  const changed = present.map((one) =>
    names.includes(one.metadata?.name ?? '') ? withChanges(one, changes) : one,
  );
  return JSON.stringify(changed) === JSON.stringify(present) ? undefined : changed;
}

/** All else stays as its manifest spells it, since any difference would keep that from applying. */
function withChanges(template: ClaimTemplate, { toClass, size, toAttributesClass }: Changes): ClaimTemplate {
  const copy = structuredClone(template);
  const spec = (copy.spec ??= {});
  const annotations = copy.metadata?.annotations ?? {};
  if (toClass && CLASS_ANNOTATION in annotations) annotations[CLASS_ANNOTATION] = toClass;
  if (toClass && (spec.storageClassName !== undefined || !(CLASS_ANNOTATION in annotations)))
    spec.storageClassName = toClass;
  if (size && bytesOf(size) !== bytesOf(sizeOf(spec)))
    spec.resources = { ...spec.resources, requests: { ...spec.resources?.requests, storage: size } };
  if (toAttributesClass) spec.volumeAttributesClassName = toAttributesClass;
  if (toAttributesClass === '') delete spec.volumeAttributesClassName;
  return copy;
}

/** `200Gi and class fast`. */
export function changesText({ toClass, size, toAttributesClass: attributes }: Changes): string {
  const ofAttributes =
    attributes === '' ? 'no class of attributes' : attributes && `the attributes ${attributes}`;
  return [size, toClass && `class ${toClass}`, ofAttributes].filter(Boolean).join(' and ');
}
