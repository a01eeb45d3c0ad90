import { builtin, clipped, type Api, type KubeObject } from '@stowage/reconcile';

const MESSAGE_BYTES = 300;

interface CoreEvent extends KubeObject {
  message?: string;
  involvedObject: { uid?: string };
}

/** In the core group, which every viewer of a namespace may read. */
export const CoreEvent = builtin<CoreEvent>('v1', 'Event', 'events');

/** The message of the object's latest Event of a reason. Provisioners and kubelets tell some failures only so. */
export async function lastEventOf(
  api: Api,
  { metadata }: KubeObject,
  reason: string,
): Promise<string | undefined> {
  const fields = { 'involvedObject.uid': metadata.uid, reason };
  // An Event's name ends in its time.
  const message = (await api.list(CoreEvent, { namespace: metadata.namespace, fields })).at(-1)?.message;
  return message && clipped(message, MESSAGE_BYTES);
}
