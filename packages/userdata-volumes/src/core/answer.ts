import { pointsAt, resizeRefusalOf } from '@stowage/claims';
import {
  isTerminating,
  keyOf,
  ready,
  someOf,
  stalled,
  waiting,
  type Outcome,
  type PersistentVolume,
  type PersistentVolumeClaim,
} from '@stowage/reconcile';
import { asksFor, type Requester } from './facts.ts';
import { isReplaceable, podsOn, refusalOf, requestersOf, type Home } from './home.ts';
import { isMoving } from './moves.ts';
import { growthTo } from './sizes.ts';

/** What a requester has been given. */
export type Grant = Record<'claimName' | 'claimUID' | 'volumeName' | 'zone', string | undefined>;

export function grantOf(home: Home, requester: Requester): Grant {
  const claim = home.claim && asksFor(requester, home.claim.metadata) ? home.claim : undefined;
  const volume = claim && home.volume;
  return {
    claimName: claim?.metadata.name,
    claimUID: claim?.metadata.uid,
    volumeName: volume?.metadata.name,
    zone: volume && zoneOf(volume),
  };
}

/** What to tell a requester, once no step is left or one has failed. */
export function answerTo(home: Home, requester: Requester, failure?: Outcome): Outcome {
  const refusal =
    refusalOf(home, requester) ?? (keepsClaimInMove(home, requester) ? undefined : home.obstacle);
  if (refusal) return refusal;
  const place = home.claim?.metadata ?? home.queue[0]?.claim ?? requester.claim;
  if (!asksFor(requester, place)) {
    const holders = listed(home.claim ? holderNames(home, home.claim) : []);
    return waiting('HeldElsewhere', `The user's home is taken up by claim ${keyOf(place)}${holders}`);
  }
  const answer = claimAnswer(home, requester);
  // A home that works stays ready, though it cannot grow to a new template, say.
  return answer.state === 'waiting' ? (failure ?? answer) : answer;
}

/** A live move leaves the claim alone until its copy is ready. */
function keepsClaimInMove({ volume, claim }: Home, requester: Requester): boolean {
  if (!volume || !isMoving(volume) || !claim) return false;
  return pointsAt(volume, claim) && !isTerminating(claim) && asksFor(requester, claim.metadata);
}

function claimAnswer(home: Home, requester: Requester): Outcome<never> {
  const { claim, volume } = home;
  const name = `Claim ${keyOf(requester.claim)}`;
  if (claim && (isTerminating(claim) || isReplaceable(home, claim)))
    return waiting(
      'ClaimEnding',
      `${name} will be made anew once it is gone${listed(podNames(home, claim))}`,
    );
  if (home.missing) return waiting('Binding', `${name} is not bound, and there is no ${home.missing}`);
  if (!claim || !volume || !pointsAt(volume, claim) || claim.status?.phase !== 'Bound')
    return waiting('Binding', `${name} is not bound yet. Its class may wait for a pod that mounts it`);
  return sizeAnswer(home, claim, requester);
}

/** Only the requester's own size counts, so that a larger template locks nobody out. */
function sizeAnswer(home: Home, claim: PersistentVolumeClaim, { size = '0' }: Requester): Outcome<never> {
  const growth = growthTo(home, claim, size);
  if (growth === 'enough') return ready();
  const gap = `The home has ${String(claim.status?.capacity?.['storage'])} and spec.size is ${size}`;
  const refusal = resizeRefusalOf(claim);
  if (refusal) return stalled('CannotGrow', `${gap}, which the storage refuses: ${refusal}`);
  return growth === 'fixed'
    ? stalled('CannotGrow', `${gap}, but the volume's class does not allow expansion`)
    : waiting('Growing', `${gap}. Growth may need a pod that mounts the claim`);
}

/** The requesters and pods for which the claim stays. */
export function holderNames(home: Home, claim: PersistentVolumeClaim): string[] {
  const requesters = requestersOf(home, claim.metadata).map(
    ({ kind, object }) => `${kind.kind} ${object.metadata.name}`,
  );
  return [...requesters, ...(home.dependents ?? podNames(home, claim))];
}

function podNames(home: Home, claim: PersistentVolumeClaim): string[] {
  return podsOn(home, claim).map(({ metadata }) => `Pod ${metadata.name}`);
}

function listed(names: string[]): string {
  return names.length === 0 ? '' : `, held by ${someOf(names)}`;
}

/** CSI drivers have topology keys of their own, such as `topology.ebs.csi.aws.com/zone`. */
export function zoneOf({ metadata, spec }: PersistentVolume): string | undefined {
  const zones = (spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [])
    .flatMap(({ matchExpressions = [] }) => matchExpressions)
    .filter(({ key, operator }) => key.endsWith('/zone') && operator === 'In')
    .flatMap(({ values = [] }) => values);
  if (zones.length > 0) return [...new Set(zones)].sort().join(',');
  return metadata.labels?.['topology.kubernetes.io/zone']?.replaceAll('__', ',');
}
