import { ClaimUsers } from '@stowage/claims';
import {
  can,
  ConflictError,
  defineController,
  defineKeyedController,
  failed,
  isTerminating,
  messageOf,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  ready,
  stalled,
  StorageClass,
  waiting,
  type Context,
  type KubeObject,
  type Outcome,
} from '@stowage/reconcile';
import { answerTo, grantOf, type Grant } from './answer.ts';
import { UserVolumePool, UserVolumeReceipt, UserVolumeRequest } from './api.ts';
import { homeOf, isOurs, type Home } from './home.ts';
import { markedKey } from './marks.ts';
import { claimsByOwner, observe, volumesByOwner } from './observe.ts';
import { perform } from './perform.ts';
import { poolProblem } from './pool.ts';
import { requestsByOwner } from './requests.ts';
import { nextStep } from './steps.ts';

// A mutating webhook could make a step due for ever.
const MOST_STEPS = 50;

const homes = defineKeyedController({
  name: 'uservolume',
  keys: [requestsByOwner, volumesByOwner, claimsByOwner],
  watches: [UserVolumePool, UserVolumeReceipt, Namespace, StorageClass, ClaimUsers],
  access: [
    can(PersistentVolume, ['patch']),
    can(PersistentVolumeClaim, ['create', 'patch', 'delete']),
    can(UserVolumeReceipt, ['create', 'patch']),
    can(UserVolumeRequest, ['patch']),
    can(UserVolumeRequest, ['patch'], { subresource: 'status' }),
  ],
  reconcile,
});

const pools = defineController({
  for: UserVolumePool,
  reconcile({ spec }) {
    const problem = poolProblem(spec);
    return problem ? stalled('Invalid', problem) : ready();
  },
});

export const controllers = [homes, pools];

async function reconcile(key: string, context: Context): Promise<Outcome> {
  const { cache, api, log } = context;
  // The cache may only decide that there is nothing to do. Every write rests on what the server says.
  if (isDormant(homeOf(await observe(key, cache)))) return ready();
  let home = homeOf(await observe(key, cache, api));

  let failure: Outcome | undefined;
  try {
    for (let step = nextStep(home), taken = 0; step; step = nextStep(home)) {
      if (++taken > MOST_STEPS)
        throw new Error(`Something in the cluster keeps undoing the step ${step.action}`);
      const change = await perform(step, home, context);
      log.info('Took a step', { action: step.action });
      if (!change) return waiting('GivingUp', 'The claim has been deleted', { afterMs: 0 });
      home = homeOf({ ...home, ...change });
    }
  } catch (error) {
    if (error instanceof ConflictError) throw error;
    failure = failed('Error', messageOf(error));
  }
  await tell(home, failure, context);
  return failure ?? home.obstacle ?? ready();
}

function isDormant(home: Home): boolean {
  return home.askers.length === 0 && !home.obstacle && impostors(home).length === 0 && !nextStep(home);
}

function impostors(home: Home): PersistentVolumeClaim[] {
  return home.claims.filter((claim) => markedKey(claim) === home.key && !isOurs(home, claim));
}

async function tell(home: Home, failure: Outcome | undefined, { event, report }: Context): Promise<void> {
  for (const claim of impostors(home).filter((claim) => !isTerminating(claim))) {
    const message = "The claim is marked as a user's home, but no volume or request bears that out";
    event(PersistentVolumeClaim, claim, { type: 'Warning', reason: 'NotAHome', message });
  }
  for (const asker of home.askers.filter(({ object }) => !isTerminating(object))) {
    const answer = { ...answerTo(home, asker, failure), status: grantOf(home, asker) };
    await report<KubeObject & { status?: Grant }>(asker.kind, asker.object, answer);
  }
}
