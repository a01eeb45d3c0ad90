import { CoreEvent } from '@stowage/claims';
import { clipped, essentialsOf, indexBy, view, type Index, type KubeObject } from '@stowage/reconcile';

/** An Event, which is all that a provisioner or a kubelet leaves of some failures. */
export interface Failure extends KubeObject {
  about: string | undefined;
  message: string;
}

/** By the UID of a claim. */
export const provisioningFailures = failuresOf('ProvisioningFailed');
/** By the UID of a pod. */
export const mountFailures = failuresOf('FailedMount');

function failuresOf(reason: string): Index<Failure> {
  const events = view(CoreEvent, {
    fields: { reason },
    project: (event): Failure => ({
      metadata: essentialsOf(event),
      about: event.involvedObject.uid,
      message: clipped(event.message ?? '', 1024),
    }),
  });
  return indexBy(events, ({ about }) => about);
}
