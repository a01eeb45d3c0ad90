import {
  endedMoveOn,
  harmedByErasing,
  HOME_POOL,
  HOME_USER,
  type Journal,
  isProvisioned,
  isToBeReclaimed,
  isUnbindable,
  journalOn,
  lastClaimOf,
  MIGRATED_FROM,
  MIGRATING,
  pointsAt,
  RETAINED_BY,
} from '@stowage/claims';
import {
  isTerminating,
  keyOf,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Ref,
} from '@stowage/reconcile';

/** Why a volume is not deleted. Only a doubt about its successor can be overruled. */
export interface Objection {
  text: string;
  yieldsToForce?: boolean;
}

/** One that a claim has again is no longer left over. */
export function isLeftByMove({ metadata: { labels = {} }, status }: PersistentVolume): boolean {
  return (MIGRATED_FROM in labels || labels[RETAINED_BY] === 'Migrate') && status?.phase !== 'Bound';
}

export function formerClaimOf(volume: PersistentVolume): Required<Ref> | undefined {
  const { namespace, name } = endedMoveOn(volume)?.journal.claim ?? lastClaimOf(volume) ?? {};
  return namespace && name ? { namespace, name } : undefined;
}

/** Judges retained volumes by all the cluster's volumes, and the claims of their namespaces. */
export class Judge {
  readonly #volumes: readonly PersistentVolume[];
  readonly #byName: Map<string, PersistentVolume>;
  readonly #claims: Map<string, PersistentVolumeClaim>;
  readonly #moving: Set<string>;

  constructor(volumes: readonly PersistentVolume[], claims: readonly PersistentVolumeClaim[]) {
    this.#volumes = volumes;
    this.#byName = new Map(volumes.map((volume) => [volume.metadata.name, volume]));
    this.#claims = new Map(claims.map((claim) => [keyOf(claim.metadata), claim]));
    const open = volumes
      .filter(({ metadata }) => metadata.labels?.[MIGRATING])
      .flatMap((volume) => journalOn(volume) ?? []);
    this.#moving = new Set(open.map(({ claim }) => keyOf(claim)));
  }

  objectionTo(volume: PersistentVolume): Objection | undefined {
    const text = this.#problemOf(volume);
    if (text) return { text };
    const doubt = isToBeReclaimed(volume) ? undefined : this.#doubtAbout(volume);
    return doubt ? { text: `${doubt}, so this may be the only copy`, yieldsToForce: true } : undefined;
  }

  #problemOf(volume: PersistentVolume): string | undefined {
    const { annotations = {}, labels = {} } = volume.metadata;
    const claim = formerClaimOf(volume);
    if (HOME_USER in annotations) return "it is a user's home";
    if (MIGRATING in labels || (claim && this.#moving.has(keyOf(claim)))) return 'its claim is being moved';
    if (isToBeReclaimed(volume)) return undefined;
    if (volume.status?.phase !== 'Released' && !isUnbindable(volume))
      return 'it is free, or reserved for a claim';
    const other = harmedByErasing(volume, this.#volumes);
    if (other)
      return `it shares its storage with volume ${other.metadata.name}. Delete only its PersistentVolume`;
    return isProvisioned(volume)
      ? undefined
      : 'it was made by hand. Erase its disk, and delete its PersistentVolume';
  }

  /** A successor may have been moved in its turn. */
  #doubtAbout(volume: PersistentVolume): string | undefined {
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
    if (home) return [HOME_POOL, HOME_USER].every((key) => volume.metadata.annotations?.[key] === home[key]);
    const claim = this.#claims.get(keyOf(was));
    return claim?.status?.phase === 'Bound' && !isTerminating(claim) && pointsAt(volume, claim);
  }
}
