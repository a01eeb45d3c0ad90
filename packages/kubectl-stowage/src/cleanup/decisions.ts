import {
  endedMoveOn,
  harmedByErasing,
  HOME_USER,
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
    const doubt = isToBeReclaimed(volume) ? undefined : this.#successorProblem(volume);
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
  #successorProblem(volume: PersistentVolume): string | undefined {
    const seen = new Set<PersistentVolume>();
    for (let at = volume; !seen.has(at);) {
      seen.add(at);
      const name = endedMoveOn(at)?.journal.newVolume;
      if (name === undefined)
        return at === volume
          ? 'no move has ended on another volume'
          : `its successor ${at.metadata.name} is not bound`;
      const next = this.#byName.get(name);
      if (!next || isTerminating(next)) return `its successor ${name} is gone`;
      if (this.#isInService(next, at)) return undefined;
      at = next;
    }
    return 'none of its successors is bound';
  }

  /** For the same user, or under the same name: a volume that was made by hand may have been wiped for another. */
  #isInService(volume: PersistentVolume, former: PersistentVolume): boolean {
    const { home, claim: was } = endedMoveOn(former)?.journal ?? {};
    if (home) return volume.metadata.annotations?.[HOME_USER] !== undefined;
    const claim = was && this.#claims.get(keyOf(was));
    return claim?.status?.phase === 'Bound' && !isTerminating(claim) && pointsAt(volume, claim);
  }
}
