import {
  defineKeyedController,
  indexBy,
  isTerminating,
  Job,
  keyOf,
  Namespace,
  NotServedError,
  PersistentVolumeClaim,
  Pod,
  ready,
  refOf,
  view,
  waiting,
  type Context,
  type Controller,
  type Kind,
  type KubeObject,
  type Outcome,
  type Ref,
} from '@stowage/reconcile';
import { fingerprint } from '../core/spec.ts';
import { ClaimUsers, usersByClaim } from '../core/users.ts';
import { accessFor } from './move-access.ts';
import { advance, progressOfMove } from '../migrate/advance.ts';
import type { Copier } from '../migrate/copier.ts';
import { isLive, type Journal } from '../migrate/journal-schema.ts';
import { cachedMove, journalOn, MovingVolumes, type Move } from '../migrate/journal.ts';
import { movedClaimOf, nextLeftover, TEMPORARY } from '../migrate/leftovers.ts';
import { isLocked } from '../migrate/lock.ts';
import type { Intent, MoveState, Rollback } from '../migrate/observe.ts';
import { performRemoval } from '../migrate/removal.ts';
import { kindNameOf } from './metadata.ts';
import type { ClaimsRequest } from './reconcile-claims.ts';
import { DEFAULT_MAX_RETAINED_VOLUMES, RetainedVolumes, whyNotRetain } from './retained.ts';
import { mergeByName } from './wanted.ts';

// For the nodes, budgets and namespaces that a move reads and does not watch.
const LOOK_AGAIN_MS = 10_000;
const SOON_MS = 500;

/** What {@link claimMoves} takes. */
interface ClaimMovesOptions<T extends KubeObject> {
  /** The same that {@link reconcileClaims} is given. */
  copier: Copier;
  /** Likewise. */
  maxRetainedVolumes?: number;
  /** What an owner wants now. It is asked up to the commit, so that a move can be called off. */
  requestFor: (owner: T) => Pick<ClaimsRequest, 'wanted' | 'policy'>;
}

/**
 * A controller to run beside the one that calls {@link reconcileClaims}. It carries out the moves that the policy
 * `Migrate` begins. It goes by their journals, so they end properly after a crash, and without their owner.
 */
export function claimMoves<T extends KubeObject>(
  kind: Kind<T>,
  { copier, maxRetainedVolumes = DEFAULT_MAX_RETAINED_VOLUMES, requestFor }: ClaimMovesOptions<T>,
): Controller {
  const ours = indexBy(MovingVolumes, (volume) => {
    const journal = journalOn(volume);
    return journal?.owner?.kind === kindNameOf(kind) ? keyOf(journal.claim) : undefined;
  });
  const temporary = { namespaces: [copier.namespace], labels: TEMPORARY };
  // Anyone can label a claim, which must not aim the controller at another namespace.
  const ownNamespace = (object: KubeObject): string | undefined => {
    const key = movedClaimOf(object);
    return key && refOf(key).namespace === object.metadata.namespace ? key : undefined;
  };
  const pods = [
    indexBy(view(Pod, { labels: TEMPORARY }), ownNamespace),
    indexBy(view(Pod, temporary), movedClaimOf),
  ];

  return defineKeyedController({
    name: `${kind.kind.toLowerCase()}-claim-moves`,
    keys: [
      ours,
      indexBy(PersistentVolumeClaim, ownNamespace),
      ...(copier.live ? pods : []),
      indexBy(view(PersistentVolumeClaim, temporary), movedClaimOf),
      indexBy(view(Job, temporary), movedClaimOf),
    ],
    watches: [kind, ClaimUsers, ...RetainedVolumes],
    access: accessFor(copier),
    // A workload is waiting.
    maxBackoffMs: LOOK_AGAIN_MS,
    async reconcile(key, context) {
      const { namespace = '', name } = refOf(key);
      const move = cachedMove(context.cache, { namespace, name });
      if (!move) return removeLeftover(context, { namespace, name }, copier, maxRetainedVolumes);
      const isOurs = move.journal.owner?.kind === kindNameOf(kind) && (await mayDrive(context, move, copier));
      return isOurs ? drive(context, move, { kind, requestFor }) : ready();
    },
  });
}

/** A move that copies in another namespace is another controller's, unless that namespace is gone. */
async function mayDrive({ api }: Context, { journal }: Move, copier: Copier): Promise<boolean> {
  const { namespace: name } = journal.copier;
  return name === copier.namespace || !(await api.get(Namespace, { name }));
}

async function drive<T extends KubeObject>(
  { api, cache, log, event }: Context,
  move: Move,
  { kind, requestFor }: Pick<ClaimMovesOptions<T>, 'requestFor'> & { kind: Kind<T> },
): Promise<Outcome> {
  // The move reads these from the server, but is to be woken when they change.
  cache.find(usersByClaim, keyOf(move.journal.claim));
  cache.get(kind, ownerOf(move.journal));
  const { journal, waitsIn } = await advance(api, move, {
    async intentFor(current): Promise<Intent> {
      const live = await api.get(kind, ownerOf(current)).catch(goneWithItsKind);
      if (!live || !kind.is(live) || isTerminating(live)) return {};
      const request = requestFor(live);
      // Whoever agrees to a restart has not agreed to be down for a whole copy.
      return {
        rollback: rollbackFor(current, request),
        evict: isLive(current) && request.policy?.evictForMoves,
      };
    },
    onStep: (step, { journal: { claim } }) => {
      log.info('Took a step of a move', { step: step.name, claim: keyOf(claim) });
    },
  });
  if (waitsIn)
    return waiting('Migrating', progressOfMove(journal), {
      afterMs: isBrief(waitsIn) ? SOON_MS : LOOK_AGAIN_MS,
    });

  const owner = cache.get(kind, ownerOf(journal));
  if (owner && journal.phase === 'Committed') {
    const message = `Claim ${journal.claim.name} has moved from volume ${move.volume.metadata.name} to ${journal.newVolume}`;
    event(kind, owner, { type: 'Normal', reason: 'Migrated', message });
  }
  return ready();
}

async function removeLeftover(
  { api, cache, log }: Context,
  claim: Required<Ref>,
  copier: Copier,
  maxRetainedVolumes: number,
): Promise<Outcome> {
  const step = await nextLeftover(api, claim, copier.namespace);
  if (!step) return ready();
  // A tenant can forge a leftover, to have its volume retained outside the quota.
  const excess =
    step !== 'wait' &&
    step.name === 'retainLeftover' &&
    whyNotRetain(cache, { metadata: claim }, maxRetainedVolumes);
  if (excess) return waiting('TooManyRetained', `A move's leftover claim stays, since ${excess}`);
  if (step !== 'wait') {
    await performRemoval(api, step);
    log.info('Took a step against the leftovers of a move', { step: step.name, claim: keyOf(claim) });
  }
  return waiting('CleaningUp', 'An ended move has left objects behind', { afterMs: 1000 });
}

/** With the workload down, a wait without a note is one for Kubernetes' own controllers, or for a live move's last round. */
function isBrief(state: MoveState): boolean {
  const { journal } = state;
  return !journal.note && (journal.phase !== 'Copying' || (isLive(journal) && isLocked(state)));
}

function ownerOf({ claim, owner }: Journal): Ref {
  return { namespace: claim.namespace, name: owner?.name ?? '' };
}

function goneWithItsKind(error: unknown): undefined {
  if (!(error instanceof NotServedError)) throw error;
}

/** An entry that is gone or invalid says nothing of where the data should be, so the move goes on. */
function rollbackFor(
  { claim, owner }: Journal,
  request: Pick<ClaimsRequest, 'wanted' | 'policy'>,
): Rollback | undefined {
  if (request.policy?.onImmutableChange !== 'Migrate')
    return { reason: 'the policy is no longer Migrate', failed: false };
  const wanted = mergeByName(request.wanted).wanted.find(({ name }) => name === claim.name);
  return wanted && fingerprint(wanted.spec) !== owner?.wish
    ? { reason: `${wanted.field} has changed`, failed: false }
    : undefined;
}
