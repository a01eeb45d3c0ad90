import { missingFor, unboundAccess, Workloads } from '@stowage/claims';
import {
  can,
  ConflictError,
  defineKeyedController,
  isTerminating,
  outcomeOfError,
  PersistentVolume,
  PersistentVolumeClaim,
  ready,
  waiting,
  type Context,
  type Controller,
  type Outcome,
} from '@stowage/reconcile';
import { UserVolumeReceipt } from '../api.ts';
import { answerTo, grantOf } from './answer.ts';
import { PodLists } from './claim-users.ts';
import { CLOSED, erasureTimeOf } from './closing.ts';
import { homeOf, isOurs, type Home } from './home.ts';
import { homeKeyOf, ownerAt } from './keys.ts';
import { claimsByOwner, observe, sourcesOf, volumesByOwner } from './observe.ts';
import { perform } from './perform.ts';
import type { Platform } from './platform.ts';
import { Reader } from './reader.ts';
import { nextStep } from './steps.ts';

// A mutating webhook could make a step due for ever.
const MAX_STEPS = 50;
// Workloads matter to adopted claims alone, which is too little to watch them for.
const DEPENDENTS_POLL_MS = 15_000;

/** Reconciles one user of one pool at a time, whichever platform asks. */
export function homes(platforms: Platform[]): Controller {
  const podLists = new PodLists();
  return defineKeyedController({
    name: 'uservolume',
    keys: [...platforms.map(({ requestersByOwner }) => requestersByOwner), volumesByOwner, claimsByOwner],
    watches: sourcesOf(platforms),
    access: [
      can(PersistentVolume, ['patch']),
      can(PersistentVolumeClaim, ['create', 'patch', 'delete']),
      ...unboundAccess,
      can(UserVolumeReceipt, ['create', 'patch', 'delete']),
      ...Object.values(Workloads).map(({ of }) => can(of, ['list'])),
      ...platforms.flatMap(({ access }) => access),
    ],
    reconcile(key, context) {
      const platform = platforms.find((platform) => platform.hasPool(ownerAt(key).pool));
      return platform ? reconcile(key, platform, context, podLists) : ready();
    },
  });
}

async function reconcile(
  key: string,
  platform: Platform,
  context: Context,
  podLists: PodLists,
): Promise<Outcome> {
  const { cache, api, log } = context;
  // The cache may only decide that there is nothing to do. Every write rests on what the server says.
  const cached = homeOf(await observe(key, platform, new Reader(cache)));
  if (isAtRest(cached)) return ready({ afterMs: nextLookMs(cached) });
  let home = homeOf(await observe(key, platform, new Reader(cache, api)));

  let failure: Outcome | undefined;
  try {
    for (let step = nextStep(home), taken = 0; step; step = nextStep(home)) {
      if (++taken > MAX_STEPS)
        throw new Error(`Something in the cluster keeps undoing the step ${step.action}`);
      const change = await perform(step, home, context, { platform, podLists });
      log.info('Took a step', { action: step.action });
      if (!change) return waiting('Changed', 'The home must be read again', { afterMs: 0 });
      home = homeOf({ ...home, ...change });
    }
    if (home.claim && !home.claim.spec?.volumeName)
      home = { ...home, missing: await missingFor(api, home.claim) };
  } catch (error) {
    if (error instanceof ConflictError) throw error;
    failure = outcomeOfError(error);
  }

  for (const claim of forgedClaims(home).filter((claim) => !isTerminating(claim))) {
    const message = "The claim is marked as a user's home, but no volume or request bears that out";
    context.event(PersistentVolumeClaim, claim, { type: 'Warning', reason: 'NotAHome', message });
  }
  for (const requester of home.requesters.filter(({ object }) => !isTerminating(object)))
    await platform.tell(requester, answerTo(home, requester, failure), grantOf(home, requester), context);
  return failure ?? { ...(home.obstacle ?? ready()), afterMs: nextLookMs(home) };
}

/** When to look again for what no watch shows. */
function nextLookMs({ dependents, volume, erasure }: Home): number | undefined {
  if (dependents) return DEPENDENTS_POLL_MS;
  const time = volume && !erasure ? erasureTimeOf(volume) : undefined;
  return time === undefined ? undefined : Math.max(0, time - Date.now());
}

function isAtRest(home: Home): boolean {
  const isInOrder = !home.obstacle || (home.obstacle.reason === CLOSED && !home.erasure);
  return home.requesters.length === 0 && isInOrder && forgedClaims(home).length === 0 && !nextStep(home);
}

function forgedClaims(home: Home): PersistentVolumeClaim[] {
  return home.claims.filter((claim) => homeKeyOf(claim) === home.key && !isOurs(home, claim));
}
