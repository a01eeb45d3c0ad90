import {
  can,
  defineKeyedController,
  indexBy,
  isTerminating,
  Job,
  Namespace,
  Node,
  NotServedError,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  ready,
  StatefulSet,
  view,
  waiting,
  type Access,
  type Controller,
  type Kind,
  type KubeObject,
  type Ref,
} from '@stowage/reconcile';
import { advance, progressOfMove } from '../migrate/advance.ts';
import { ResourceQuota } from '../migrate/checks/quota.ts';
import type { Copier } from '../migrate/copier.ts';
import { COPYING } from '../migrate/copy-job.ts';
import { journalOn, moveOn, MovingVolumes, type Journal } from '../migrate/journal.ts';
import type { Retreat } from '../migrate/observe.ts';
import { fingerprint } from '../spec.ts';
import { kindNameOf } from './marks.ts';
import type { ClaimsRequest } from './reconcile-claims.ts';
import { mergeByName } from './wanted.ts';

// For the pods, nodes and namespaces that a move reads and does not watch.
const LOOK_AGAIN_MS = 10_000;

/** What {@link claimMoves} takes. */
interface ClaimMovesOptions<T extends KubeObject> {
  /** The same that {@link reconcileClaims} is given. */
  copier: Copier;
  /** What an owner wants now. It is asked up to the commit, so that a move can be called off. */
  requestFor: (owner: T) => Pick<ClaimsRequest, 'wanted' | 'policy'>;
}

/**
 * A controller to run beside the one that calls {@link reconcileClaims}. It carries out the moves that the policy
 * `Migrate` begins. It goes by their journals, so they end properly after a crash, and without their owner.
 */
export function claimMoves<T extends KubeObject>(
  kind: Kind<T>,
  { copier, requestFor }: ClaimMovesOptions<T>,
): Controller {
  const ours = indexBy(MovingVolumes, (volume) => {
    const journal = journalOn(volume);
    const isOurs = journal?.owner?.kind === kindNameOf(kind) && journal.copier.namespace === copier.namespace;
    return isOurs ? volume.metadata.name : undefined;
  });
  const temporary = {
    namespaces: [copier.namespace],
    labels: { matchExpressions: [{ key: COPYING, operator: 'Exists' as const }] },
  };

  return defineKeyedController({
    name: `${kind.kind.toLowerCase()}-claim-moves`,
    keys: [ours],
    watches: [kind, PersistentVolumeClaim, view(PersistentVolumeClaim, temporary), view(Job, temporary)],
    access: accessFor(copier),
    // A workload is waiting.
    maxBackoffMs: LOOK_AGAIN_MS,
    async reconcile(name, { api, cache, log, event }) {
      const move = moveOn(cache.find(ours, name)[0]);
      if (!move) return ready();
      const { journal, ended } = await advance(api, move, {
        async consult(current) {
          const owner = await api.get(kind, ownerOf(current)).catch(goneWithItsKind);
          return owner && kind.is(owner) && !isTerminating(owner)
            ? retreatFrom(current, requestFor(owner))
            : undefined;
        },
        onStep: (step, { claim }) => {
          log.info('Took a step of a move', { step: step.name, claim: `${claim.namespace}/${claim.name}` });
        },
      });
      if (!ended) return waiting('Migrating', progressOfMove(journal), { afterMs: LOOK_AGAIN_MS });

      const owner = cache.get(kind, ownerOf(journal));
      if (owner && journal.phase === 'Committed') {
        const message = `Claim ${journal.claim.name} has moved to volume ${journal.newVolume}. Its old volume ${name} is retained`;
        event(kind, owner, { type: 'Normal', reason: 'Migrated', message });
      }
      return ready();
    },
  });
}

function ownerOf({ claim, owner }: Journal): Ref {
  return { namespace: claim.namespace, name: owner?.name ?? '' };
}

function goneWithItsKind(error: unknown): undefined {
  if (!(error instanceof NotServedError)) throw error;
}

/** An entry that is gone or invalid says nothing of where the data should be, so the move goes on. */
function retreatFrom(
  { claim, owner }: Journal,
  request: Pick<ClaimsRequest, 'wanted' | 'policy'>,
): Retreat | undefined {
  if (request.policy?.onImmutableChange !== 'Migrate')
    return { reason: 'the policy is no longer Migrate', failed: false };
  const wanted = mergeByName(request.wanted).wanted.find(({ name }) => name === claim.name);
  return wanted && fingerprint(wanted.spec) !== owner?.wish
    ? { reason: `${wanted.field} has changed`, failed: false }
    : undefined;
}

/** With what the checks before a move need. Jobs and pods are created in the copier's namespace alone. */
function accessFor({ namespace }: Copier): Access[] {
  const there = { namespaces: [namespace] };
  return [
    can(PersistentVolume, ['patch']),
    can(PersistentVolumeClaim, ['create', 'patch', 'delete']),
    can(Namespace, ['get']),
    can(Node, ['list']),
    ...[Pod, StatefulSet, ResourceQuota].map((kind) => can(kind, ['list'])),
    can(PersistentVolumeClaim, ['create', 'delete'], there),
    can(Job, ['create', 'delete'], there),
    // Pods are created only as a dry run.
    can(Pod, ['create', 'list'], there),
    can(ResourceQuota, ['list'], there),
  ];
}
