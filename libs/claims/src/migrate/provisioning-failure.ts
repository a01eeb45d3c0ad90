import { builtin, clipped, type Api, type KubeObject, type PersistentVolumeClaim } from '@stowage/reconcile';

const MESSAGE_BYTES = 300;

interface CoreEvent extends KubeObject {
  message?: string;
}

/** In the core group, which every viewer of a namespace may read. */
export const CoreEvent = builtin<CoreEvent>('v1', 'Event', 'events');

/** Why the claim has no volume yet. A provisioner tells that only in an Event. */
export async function provisioningFailureOf(
  api: Api,
  { metadata }: PersistentVolumeClaim,
): Promise<string | undefined> {
  const fields = { 'involvedObject.uid': metadata.uid, reason: 'ProvisioningFailed' };
  // An Event's name ends in its time.
  const message = (await api.list(CoreEvent, { namespace: metadata.namespace, fields })).at(-1)?.message;
  return message && clipped(message, MESSAGE_BYTES);
}
