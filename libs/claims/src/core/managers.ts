// A create makes us the manager of every field, with which Helm's or kubectl's next apply would conflict.
import type { KubeObject, ObjectMeta, Patch } from '@stowage/reconcile';
import { RESTORE_MANAGERS } from './keys.ts';

export type Managers = NonNullable<ObjectMeta['managedFields']>;

/** The annotation with which to create an object again. */
export const LACKS_MANAGERS = { [RESTORE_MANAGERS]: 'true' };

/** Who manages which field of an object that was read from the server. The times would only go stale. */
export function managersOf({ metadata }: KubeObject): Managers {
  return (metadata.managedFields ?? [])
    .filter(({ subresource }) => !subresource)
    .map((entry) => ({ ...entry, time: undefined }))
    .sort((a, b) => String(a.manager).localeCompare(String(b.manager), 'en'));
}

export function lacksManagers({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[RESTORE_MANAGERS] !== undefined;
}

export function restoredManagers({ metadata }: KubeObject, managers: Managers): Patch<KubeObject> {
  const others = (metadata.managedFields ?? []).filter(
    ({ fieldsV1 }) => !JSON.stringify(fieldsV1).includes(RESTORE_MANAGERS),
  );
  return { metadata: { annotations: { [RESTORE_MANAGERS]: null }, managedFields: [...others, ...managers] } };
}
