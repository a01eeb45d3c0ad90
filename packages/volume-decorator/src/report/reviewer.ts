import { diskOf, formerClaimOf, isGoing, Judge, OtherWorkloads, waitersIn, Workloads } from '@stowage/claims';
import {
  clipped,
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  type KubeObject,
  type Ref,
} from '@stowage/reconcile';
import type { Status } from '../api.ts';
import { short } from '../decisions/text.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { Claims } from '../facts/claim.ts';
import { verdictOn } from './needs.ts';
import type { Review } from './report.ts';
import { Snapshots, snapshotsByClaim, type Snapshot } from './snapshots.ts';
import type { Survey } from './survey.ts';

/** Says of each claim and volume whether it can go. `cleanup` has the same Judge, and also holds back for snapshots. */
export class Reviewer {
  readonly #survey: Survey;
  #known: Judge | undefined;

  constructor(survey: Survey) {
    this.#survey = survey;
  }

  ofClaim(facts: ClaimFacts, status: Status): Review {
    const { whole, seesAllUsers } = this.#survey;
    const claim = whole(PersistentVolumeClaim).get(keyOf(facts.claim.metadata)) ?? facts.claim;
    const volume = facts.volume && whole(PersistentVolume).get(facts.volume.metadata.name);
    const snapshots = this.#snapshotsOf(claim.metadata, (volume ?? claim).metadata.creationTimestamp);
    const sharer = volume && status.use !== 'InUse' ? this.#judge.sharerOf(volume)?.metadata.name : undefined;
    const { freeable, whyNeeded } = verdictOn(facts, status, { snapshots: snapshots ?? [], sharer });
    return { freeable: freeable && seesAllUsers, whyNeeded, ...detailsOf(claim, volume, snapshots) };
  }

  ofVolume(volume: PersistentVolume): Review {
    const { metadata, status } = volume;
    const objection = this.#judge.objectionTo(volume);
    const whyNeeded = objection && objection.kind !== 'manual' ? clipped(objection.text, 1024) : undefined;
    const former = formerClaimOf(volume);
    const snapshots = former
      ? this.#snapshotsOf(former, metadata.creationTimestamp, status?.lastPhaseTransitionTime)
      : [];
    return {
      freeable: !isGoing(volume) && whyNeeded === undefined && this.#survey.seesAllUsers,
      whyNeeded,
      ...detailsOf(volume, volume, snapshots),
    };
  }

  /** A cluster whose claims are all in use needs none. */
  get #judge(): Judge {
    const { cache, whole } = this.#survey;
    return (this.#known ??= new Judge(
      [...whole(PersistentVolume).values()],
      [...whole(PersistentVolumeClaim).values()],
      waitersIn(
        cache,
        [...Object.values(Workloads), ...OtherWorkloads],
        (claim) => !!cache.get(Claims, claim),
      ),
    ));
  }

  /** A snapshot names only a claim, which may have had other volumes before and since. */
  #snapshotsOf(claim: Ref, from: string, until?: string): Snapshot[] | undefined {
    const { cache, sees } = this.#survey;
    if (!sees(Snapshots)) return undefined;
    return cache
      .find(snapshotsByClaim, keyOf(claim))
      .filter(({ metadata: { creationTimestamp: time } }) => time >= from && time <= (until ?? time));
  }
}

function detailsOf(
  { metadata: { labels = {}, annotations = {} } }: KubeObject,
  volume: PersistentVolume | undefined,
  snapshots: readonly Snapshot[] | undefined,
): Omit<Review, 'freeable'> {
  const disk = volume && diskOf(volume);
  const release = annotations['meta.helm.sh/release-name'];
  return {
    labels,
    reclaimPolicy: volume?.spec?.persistentVolumeReclaimPolicy,
    disk: disk && clipped(disk, 1024),
    snapshots: snapshots?.map(({ metadata }) => metadata.name),
    helmRelease: release && short(release),
    helmKeeps: annotations['helm.sh/resource-policy']?.trim().toLowerCase() === 'keep' || undefined,
  };
}
