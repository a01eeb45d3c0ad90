import { groupBy, OtherWorkloads } from '@stowage/claims';
import {
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  refOf,
  timestamp,
  type Api,
  type Connection,
} from '@stowage/reconcile';
import { statusOf } from '../decisions/status.ts';
import { short } from '../decisions/text.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { Claims } from '../facts/claim.ts';
import { belongsTo } from '../facts/runtime.ts';
import { Volumes } from '../facts/volume.ts';
import { claimsMissing, notReclaimed } from '../findings/without-claim.ts';
import { unclaimedIn } from '../moves.ts';
import { confirmVolume, observe } from '../observe.ts';
import { headroomsOf } from './headroom.ts';
import type { ClaimEntry, Report, VolumeEntry } from './report.ts';
import { Reviewer } from './reviewer.ts';
import { hasClaim, hasVolume, type Scope } from './scope.ts';
import { Quotas, StoredRuntimes, type Survey } from './survey.ts';
import { usagesOf, type UsageRequest } from './usage.ts';

export interface Request extends Scope, UsageRequest {
  nearlyFullPercent: number;
  isPreview: boolean;
}

/** Judges each claim as the controller does. */
export async function gather(
  connection: Connection,
  survey: Survey,
  request: Request,
  show: (progress: string) => void,
): Promise<Report> {
  const { cache, whole, namespaces, seesAllUsers, notes } = survey;
  const allFacts = await factsOf(survey, request, connection.api);
  const usages = await usagesOf(allFacts, request, connection, survey, show);
  const reviewer = new Reviewer(survey);
  const now = timestamp();

  const claims = allFacts.map((facts): ClaimEntry => {
    const { claim } = facts;
    const runtime = cache.get(StoredRuntimes, claim.metadata);
    const previous = runtime && belongsTo(runtime, claim) ? runtime.status : undefined;
    const usage = usages.of(facts, previous?.usage);
    const { status } = statusOf(facts, {
      previous,
      now,
      usage,
      nearlyFullPercent: request.nearlyFullPercent,
    });
    // To a controller, idleness begins when it first looks. A report that said so would show 0 s for all.
    const isKnown = status.idleSince !== now || previous?.idleSince === now;
    return {
      claim: {
        ...claim,
        className: claim.className && short(claim.className),
        volumeName: claim.volumeName && short(claim.volumeName),
      },
      status: isKnown ? status : { ...status, idleSince: undefined },
      accessModes: whole(PersistentVolumeClaim).get(keyOf(claim.metadata))?.spec?.accessModes ?? [],
      growLimitBytes: facts.growLimitBytes(),
      ...reviewer.ofClaim(facts, status),
    };
  });

  return {
    ...{ time: now, usageSource: usages.source, claims, seesAllUsers, notes },
    namespace: namespaces.length === 1 ? namespaces[0] : undefined,
    volumes: volumesOf(survey, request, reviewer, now),
    otherFindings: claimsMissing(cache)
      .filter((claim) => hasClaim(request, survey, claim))
      .map(({ namespace, name, finding }) => ({
        kind: PersistentVolumeClaim.kind,
        namespace,
        name,
        ...finding,
      })),
    // From the journals, since a move leaves its claim's name free for a moment.
    moves: cache
      .list(Volumes)
      .flatMap(({ move }) => (move && hasClaim(request, survey, move.claim) ? move : [])),
    headrooms: cache.list(Quotas).flatMap(headroomsOf),
  };
}

async function factsOf(survey: Survey, request: Request, api: Api): Promise<ClaimFacts[]> {
  const { cache, sees } = survey;
  const othersByClaim = groupBy(
    OtherWorkloads.flatMap((view) => cache.list(view)),
    ({ metadata: { namespace }, mounts }) => mounts.map(({ claimName: name }) => keyOf({ namespace, name })),
  );
  const all: ClaimFacts[] = [];
  for (const claim of cache.list(Claims).filter(({ metadata }) => hasClaim(request, survey, metadata))) {
    const seen = observe(claim, cache, sees);
    const templates = [...seen.templates, ...(othersByClaim.get(keyOf(claim.metadata)) ?? [])];
    const facts = { ...seen, templates, isPreview: request.isPreview };
    all.push(sees(Volumes) ? await confirmVolume(facts, api) : facts);
  }
  return all;
}

function volumesOf(survey: Survey, scope: Scope, reviewer: Reviewer, now: string): VolumeEntry[] {
  return unclaimedIn(survey.cache).flatMap((volume) => {
    const { metadata, unclaimed } = volume;
    const whole = survey.whole(PersistentVolume).get(metadata.name);
    if (!whole || !hasVolume(scope, survey, whole, refOf(unclaimed.formerClaim ?? '').namespace)) return [];
    const { name, creationTimestamp } = metadata;
    const findings = [notReclaimed(volume, unclaimed, now) ?? []].flat();
    return { name, creationTimestamp, ...unclaimed, ...reviewer.ofVolume(whole), findings };
  });
}
