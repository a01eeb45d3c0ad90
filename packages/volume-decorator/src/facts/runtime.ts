import { essentialsOf, view, type KubeObject } from '@stowage/reconcile';
import { PersistentVolumeClaimRuntime as Runtime } from '../api.ts';

export const Runtimes = view(Runtime, {
  project: (runtime): Runtime => ({
    metadata: essentialsOf(runtime),
    // Another party's CRD may have emptied it.
    status: runtime.status?.use ? runtime.status : undefined,
  }),
});

/**
 * Names are reused, so the UID tells whose history a runtime object holds. A restore drops owner references, but
 * brings the object back after its claim, whereas one that an earlier claim has orphaned is older.
 */
export function belongsTo({ metadata }: Runtime, claim: KubeObject): boolean {
  if (!metadata.ownerReferences) return metadata.creationTimestamp >= claim.metadata.creationTimestamp;
  return metadata.ownerReferences.some(({ uid }) => uid === claim.metadata.uid);
}
