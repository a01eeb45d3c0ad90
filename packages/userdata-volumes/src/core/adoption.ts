import { parkVolume, retainVolume } from '@stowage/claims';
import type { Api, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { ADOPTED_CLAIM, homeAnnotations, type Owner } from './keys.ts';

/** A volume that was made without us, and the claim that holds it, if one does. */
export interface Adoption {
  volume: PersistentVolume;
  claim: PersistentVolumeClaim | undefined;
}

/** Makes the volume the user's home, in one write that leaves it held or parked. Its claim is marked later. */
export function adoptVolume(api: Api, owner: Owner, { volume, claim }: Adoption): Promise<PersistentVolume> {
  const annotations = { ...homeAnnotations(owner), [ADOPTED_CLAIM]: claim?.metadata.uid ?? null };
  return (claim ? retainVolume : parkVolume)(api, volume, { annotations });
}
