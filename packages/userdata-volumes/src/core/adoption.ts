import { parkVolume, retainVolume } from '@stowage/claims';
import type { Api, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { ADOPTED_CLAIM, givenNow, homeAnnotations, homeKeyOf, NO_RECORD, type Owner } from './keys.ts';

/** A volume that was made without us, and the claim that holds it, if one does. */
export interface Adoption {
  volume: PersistentVolume;
  claim: PersistentVolumeClaim | undefined;
}

/** Makes the volume the user's home, in one write that leaves it held or parked. Its claim is marked later. */
export function adoptVolume(api: Api, owner: Owner, { volume, claim }: Adoption): Promise<PersistentVolume> {
  // What is left of a record that was removed by hand, a date for erasure say, is not this user's.
  const leftovers = homeKeyOf(volume) === undefined ? NO_RECORD : {};
  const annotations = {
    ...leftovers,
    ...homeAnnotations(owner),
    ...givenNow(),
    [ADOPTED_CLAIM]: claim?.metadata.uid ?? null,
  };
  return (claim ? retainVolume : parkVolume)(api, volume, { annotations });
}
