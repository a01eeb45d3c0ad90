// What `list` says of a home.
import { isLarger, pointsAt } from '@stowage/claims';
import { keyOf, PersistentVolume, type Cache, type PersistentVolumeClaim } from '@stowage/reconcile';
import { holderNames } from '../core/answer.ts';
import { isClosed, purgeAfterOf } from '../core/closing.ts';
import { knownVolumeName } from '../core/facts.ts';
import { podsOn, recordedVolumes, type Home } from '../core/home.ts';
import { IN_USE, LAST_GIVEN, LAST_USED, ownerAt } from '../core/keys.ts';
import type { Dispute } from '../core/platform.ts';
import { wantedSizeOf } from '../core/sizes.ts';

/** A row of the output. What is absent or unknown is `null`. */
export interface Row {
  pool: string;
  user: string;
  volumeName: string | null;
  size: string | null;
  /** What `grow` has granted, until the volume has it. */
  wantedSize: string | null;
  /** `InUse`, `Requested`, `Idle`, `Parked`, or the reason why nobody can have the home. */
  state: string;
  claim: string | null;
  heldBy: string[];
  /** When the last pod left. */
  lastUsed: string | null;
  /** The same, or when the volume was last given to the user, if that is later. */
  idleSince: string | null;
  purgeAfter: string | null;
}

/** A row, and what a table needs to know besides. */
export interface Listed {
  row: Row;
  hasPod: boolean;
}

const UNUSED = {
  wantedSize: null,
  claim: null,
  heldBy: [],
  lastUsed: null,
  idleSince: null,
  purgeAfter: null,
};

export function rowOfDispute({ owner, volumeName }: Dispute, cache: Cache): Listed {
  const size = cache.get(PersistentVolume, { name: volumeName })?.spec?.capacity?.['storage'] ?? null;
  return { row: { ...owner, volumeName, size, state: 'BadMapEntry', ...UNUSED }, hasPod: false };
}

export function rowsOf(home: Home): Listed[] {
  const owner = ownerAt(home.key);
  const volumes = recordedVolumes(home);
  if (volumes.length === 0) {
    const volumeName = knownVolumeName(home) ?? null;
    return [{ row: { ...owner, volumeName, size: null, state: 'VolumeLost', ...UNUSED }, hasPod: false }];
  }
  return volumes.map((volume) => {
    const claim = home.claims.find((claim) => pointsAt(volume, claim));
    const hasPod = claim !== undefined && podsOn(home, claim).length > 0;
    const noted = hasPod ? IN_USE : volume.metadata.annotations?.[LAST_USED];
    const size = volume.spec?.capacity?.['storage'];
    const wanted = wantedSizeOf(volume);
    const row = {
      ...owner,
      volumeName: volume.metadata.name,
      size: size ?? null,
      wantedSize: wanted !== undefined && isLarger(wanted, size) ? wanted : null,
      state: home.obstacle?.reason ?? stateOf(home, claim),
      claim: claim ? keyOf(claim.metadata) : null,
      heldBy: claim ? holderNames(home, claim) : [],
      lastUsed: noted === IN_USE ? null : (noted ?? null),
      idleSince: hasPod ? null : idleSinceOf(volume),
      purgeAfter: purgeAfterOf(volume) ?? null,
    };
    return { row, hasPod };
  });
}

function stateOf(home: Home, claim: PersistentVolumeClaim | undefined): string {
  if (!claim) return 'Parked';
  if (podsOn(home, claim).length > 0) return 'InUse';
  return holderNames(home, claim).length > 0 ? 'Requested' : 'Idle';
}

/** Whoever has restored a closed home wants it, however long ago it was used. */
function idleSinceOf(volume: PersistentVolume): string | null {
  const { [LAST_USED]: used, [LAST_GIVEN]: given } = volume.metadata.annotations ?? {};
  if (used === IN_USE || (isClosed(volume) && !purgeAfterOf(volume))) return null;
  return (
    [used, given]
      .filter((time) => time !== undefined)
      .sort()
      .at(-1) ?? null
  );
}

export function hasBeenIdle({ idleSince }: Row, seconds: number): boolean {
  return idleSince !== null && Date.parse(idleSince) <= Date.now() - seconds * 1000;
}

export function isIdleFor(home: Home, seconds: number): boolean {
  return rowsOf(home).every(({ row }) => hasBeenIdle(row, seconds));
}
