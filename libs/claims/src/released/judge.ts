import {
  isTerminating,
  keyOf,
  someOf,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Ref,
} from '@stowage/reconcile';
import { harmedByErasing, isToBeReclaimed } from '../core/erase.ts';
import { groupBy } from '../core/group-by.ts';
import { isHome } from '../core/homes.ts';
import { MIGRATED_FROM, MIGRATING, RETAINED_BY } from '../core/keys.ts';
import { enclosingKeysOf, isProvisioned, storageKeyOf } from '../core/storage.ts';
import { isUnbindable, lastClaimOf, pointsAt } from '../core/volumes.ts';
import type { Journal } from '../migrate/journal-schema.ts';
import { journalOn } from '../migrate/journal.ts';
import { endedMoveOn } from '../migrate/retained.ts';
import { movedUidOf } from '../migrate/temporary.ts';
import type { WaitersFor } from '../workloads/missing.ts';

/** Why a volume is not deleted. A `doubt` can be overruled, and a `manual` one is for a person to erase. */
export interface Objection {
  kind: 'needed' | 'doubt' | 'manual';
  text: string;
}

/** One that a claim has again is no longer left over. */
export function isLeftByMove({ metadata: { labels = {} }, status }: PersistentVolume): boolean {
  return (MIGRATED_FROM in labels || labels[RETAINED_BY] === 'Migrate') && status?.phase !== 'Bound';
}

export function formerClaimOf(volume: PersistentVolume): Required<Ref> | undefined {
  const { namespace, name } = endedMoveOn(volume)?.journal.claim ?? lastClaimOf(volume) ?? {};
  return namespace && name ? { namespace, name } : undefined;
}

/** Judges whether volumes without a claim can go, by all the cluster's volumes and claims. */
export class Judge {
  readonly #byName: Map<string, PersistentVolume>;
  readonly #byFolder: Map<string, PersistentVolume[]>;
  readonly #homes: Map<string, PersistentVolume[]>;
  readonly #claims: Map<string, PersistentVolumeClaim>;
  readonly #claimsByVolume: Map<string, PersistentVolumeClaim[]>;
  readonly #waitersFor: WaitersFor;
  /** The names and UIDs of the claims that are being moved. */
  readonly #moving: Set<string>;

  constructor(
    volumes: readonly PersistentVolume[],
    claims: readonly PersistentVolumeClaim[],
    waitersFor: WaitersFor = () => [],
  ) {
    this.#byName = new Map(volumes.map((volume) => [volume.metadata.name, volume]));
    this.#byFolder = groupBy(volumes, enclosingKeysOf);
    this.#homes = groupBy(volumes.filter(isHome), (volume) => [storageKeyOf(volume)]);
    this.#claims = new Map(claims.map((claim) => [keyOf(claim.metadata), claim]));
    this.#claimsByVolume = groupBy(claims, ({ spec }) => [spec?.volumeName ?? '']);
    this.#waitersFor = waitersFor;
    const open = volumes
      .filter(({ metadata }) => metadata.labels?.[MIGRATING])
      .flatMap((volume) => journalOn(volume) ?? []);
    this.#moving = new Set(open.flatMap(({ claim }) => [keyOf(claim), claim.uid]));
  }

  objectionTo(volume: PersistentVolume): Objection | undefined {
    const need = this.#needOf(volume);
    if (need) return { kind: 'needed', text: need };
    if (isGoing(volume)) return undefined;
    const doubt = this.#doubtAbout(volume);
    if (isProvisioned(volume)) return doubt === undefined ? undefined : { kind: 'doubt', text: doubt };
    if (doubt) return { kind: 'needed', text: doubt };
    return { kind: 'manual', text: 'it was made by hand. Erase its disk, and delete its PersistentVolume' };
  }

  /** Whether a move has the volume, or may yet take its claim back to it. */
  isPartOfMove(volume: PersistentVolume): boolean {
    const claim = formerClaimOf(volume);
    const key = claim && (movedUidOf(claim.name) ?? keyOf(claim));
    return MIGRATING in (volume.metadata.labels ?? {}) || (key !== undefined && this.#moving.has(key));
  }

  /** Another volume that erasing this one would harm. */
  sharerOf(volume: PersistentVolume): PersistentVolume | undefined {
    const within = this.#byFolder.get(storageKeyOf(volume)) ?? [];
    const around = enclosingKeysOf(volume).flatMap((key) => this.#homes.get(key) ?? []);
    return harmedByErasing(volume, [...within, ...around]);
  }

  #needOf(volume: PersistentVolume): string | undefined {
    if (isHome(volume)) return "it is a user's home";
    if (this.isPartOfMove(volume)) return 'its claim is being moved';
    if (isGoing(volume)) return undefined;
    const [claim] = this.#claimsByVolume.get(volume.metadata.name) ?? [];
    if (claim) return `claim ${keyOf(claim.metadata)} names it`;
    if (!['Released', 'Failed'].includes(volume.status?.phase ?? '') && !isUnbindable(volume))
      return 'it is free, or reserved for a claim';
    const other = this.sharerOf(volume);
    return (
      other && `it shares its storage with volume ${other.metadata.name}. Delete only its PersistentVolume`
    );
  }

  #doubtAbout(volume: PersistentVolume): string | undefined {
    const former = formerClaimOf(volume);
    const waiters = former && !this.#claims.has(keyOf(former)) ? this.#waitersFor(former) : [];
    if (waiters.length > 0) return `its claim is gone, but is still named by ${someOf(waiters)}`;
    // A local disk's provisioner makes its Node the owner.
    const owner = volume.metadata.ownerReferences?.find(({ kind }) => kind !== 'Node');
    if (owner) return `${owner.kind} ${owner.name} owns it`;
    const doubt = isLeftByMove(volume) ? this.#doubtAboutSuccessor(volume) : undefined;
    return doubt && `${doubt}, so this may be the only copy`;
  }

  /** A successor may have been moved in its turn. */
  #doubtAboutSuccessor(volume: PersistentVolume): string | undefined {
    let move = endedMoveOn(volume);
    if (!move) return 'no move has ended on another volume';
    if (!isUnbindable(volume) || keyOf(lastClaimOf(volume) ?? { name: '' }) !== keyOf(move.journal.claim))
      return 'another claim has had it since the move';
    for (const seen = new Set<string>(); !seen.has(move.journal.newVolume);) {
      const { newVolume: name, target, undoes } = move.journal;
      seen.add(name);
      if (undoes) return 'an undo has left its data behind';
      const next = this.#byName.get(name);
      // A local disk is wiped, and comes back under the same name.
      if (!next || isTerminating(next) || next.metadata.uid !== (target.volume?.uid ?? next.metadata.uid))
        return `its successor ${name} is gone`;
      if (this.#isInService(next, move.journal)) return undefined;
      move = endedMoveOn(next);
      if (!move) return `its successor ${name} is not bound`;
    }
    return 'none of its successors is bound';
  }

  #isInService(volume: PersistentVolume, { home, claim: was }: Journal): boolean {
    // The home may have been renamed or released since.
    if (home) return isHome(volume) || volume.status?.phase === 'Bound';
    const claim = this.#claims.get(keyOf(was));
    return claim?.status?.phase === 'Bound' && !isTerminating(claim) && pointsAt(volume, claim);
  }
}

/** Its storage is deleting it already. */
export function isGoing(volume: PersistentVolume): boolean {
  return isToBeReclaimed(volume) && volume.status?.phase !== 'Failed';
}
