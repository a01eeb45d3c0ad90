import { essentialsOf, view, type KubeObject } from '@stowage/reconcile';
import { PersistentVolumeClaimRuntime as Runtime } from '../api.ts';

export const Runtimes = view(Runtime, {
  project: (runtime): Runtime => ({ metadata: essentialsOf(runtime), status: runtime.status }),
});

/** Names are reused, so only the UID tells whose history a runtime object holds. */
export function belongsTo({ metadata }: Runtime, claim: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === claim.metadata.uid) ?? false;
}
