import {
  can,
  ConflictError,
  controllerOf,
  defineKeyedController,
  hasFinalizer,
  indexBy,
  isTerminating,
  keyOf,
  ownerKeyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  ready,
  refOf,
  waiting,
  type Context,
  type Controller,
  type Kind,
  type Ref,
} from '@stowage/reconcile';
import { podsUsing } from '../core/in-use.ts';
import { CHECK_VOLUME, DELETE_WHEN_UNUSED, UNWANTED } from '../core/keys.ts';
import { PROVISIONING_MS, unboundAccess } from '../core/unbound.ts';
import { ClaimUsers } from '../core/users.ts';
import { cachedMove, MovingVolumes } from '../migrate/journal.ts';
import { reserveRetained, RetainedVolumes } from './retained.ts';
import { protectRetained } from './shared-storage.ts';

/**
 * A controller to run beside the one that calls {@link reconcileClaims}. It labels the claims whose owner is gone,
 * and deletes those of an owner that left under the policy `Delete`, once no pod names them.
 */
export function abandonedClaims(kind: Kind): Controller {
  const ownerOf = (claim: PersistentVolumeClaim): Ref | undefined => {
    const key = controllerOf(claim) ? undefined : ownerKeyOf(claim, kind);
    const owner = key === undefined ? undefined : refOf(key);
    return owner?.namespace === claim.metadata.namespace ? owner : undefined;
  };
  const marked = indexBy(PersistentVolumeClaim, (claim) => ownerOf(claim) && keyOf(claim.metadata));

  return defineKeyedController({
    name: `${kind.kind.toLowerCase()}-abandoned-claims`,
    keys: [marked],
    watches: [kind, ClaimUsers, MovingVolumes, ...RetainedVolumes],
    access: [
      can(PersistentVolumeClaim, ['patch', 'delete']),
      can(PersistentVolume, ['get', 'patch']),
      ...unboundAccess,
    ],
    async reconcile(key, context) {
      const found = context.cache.get(PersistentVolumeClaim, refOf(key));
      const owner = found && ownerOf(found);
      if (!found || !owner) return ready();
      if (isTerminating(found)) {
        await protectRetained(context, found);
        return ready({ afterMs: hasFinalizer(found, CHECK_VOLUME) ? PROVISIONING_MS : undefined });
      }
      if (context.cache.get(kind, owner)) return ready();
      if (cachedMove(context.cache, found.metadata)) return waiting('Migrating', 'Its move must end first');
      await reserveRetained(context, found.metadata);
      const checked = await protectRetained(context, found);

      const metadata = { labels: { [UNWANTED]: 'true' } };
      const claim = await context.api.patch(PersistentVolumeClaim, checked.claim, { metadata });
      if (claim.metadata.annotations?.[DELETE_WHEN_UNUSED] !== 'true') return ready();
      const pods = await podsUsing(context, claim);
      if (pods) return waiting('InUse', `The claim is deleted once these are gone: ${pods}`);
      await confirmGone(context, kind, owner);
      await context.api.delete(PersistentVolumeClaim, claim);
      context.log.info('Deleted a claim whose owner is gone');
      return ready();
    },
  });
}

async function confirmGone({ api }: Context, kind: Kind, owner: Ref): Promise<void> {
  if (await api.get(kind, owner)) throw new ConflictError(`${kind.kind} ${owner.name} exists again`);
}
