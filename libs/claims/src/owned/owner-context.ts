import { ConflictError, PersistentVolumeClaim, StorageClass, type Context } from '@stowage/reconcile';
import { podsUsing } from '../core/in-use.ts';
import { classNameOf } from '../core/spec.ts';
import type { Copier } from '../migrate/copier.ts';
import { immutableChanges } from './assess.ts';
import { refersTo, type ClaimOwner, type MetadataPatch } from './metadata.ts';
import type { WantedClaim } from './wanted.ts';

/** One owner's reconcile. */
export interface OwnerContext extends Pick<Context, 'api' | 'cache' | 'event'> {
  owner: ClaimOwner;
  copier: Copier | undefined;
  maxRetainedVolumes: number;
}

/** Records on the owner what was done. */
export function announce({ event, owner }: OwnerContext, reason: string, message: string): void {
  event(owner.kind, owner.object, { type: 'Normal', reason, message });
}

export function cachedClaim({ cache, owner }: OwnerContext, name: string): PersistentVolumeClaim | undefined {
  return cache.get(PersistentVolumeClaim, { namespace: owner.object.metadata.namespace, name });
}

export async function mark(
  scope: OwnerContext,
  claim: PersistentVolumeClaim,
  metadata: MetadataPatch,
): Promise<PersistentVolumeClaim> {
  const marked = await scope.api.patch(PersistentVolumeClaim, claim, { metadata });
  if (refersTo(claim, scope.owner))
    announce(scope, 'Adopted', `Adopted claim ${claim.metadata.name}, and removed its owner reference`);
  return marked;
}

/** The opt-in to a deletion was read from a cache, and may have been withdrawn since. */
export async function confirmOwner({ api, owner: { kind, object } }: OwnerContext): Promise<void> {
  const live = await api.get(kind, object.metadata);
  if (live?.metadata.resourceVersion !== object.metadata.resourceVersion)
    throw new ConflictError(`${kind.kind} ${object.metadata.name} has changed since it was read`);
}

/**
 * The last check before a claim is replaced. Resolves to the pods that it must wait for. One that is not scheduled is
 * not among them, since it may be waiting for the successor.
 */
export async function podsBeforeReplacing(
  scope: OwnerContext,
  claim: PersistentVolumeClaim,
  wanted: WantedClaim,
): Promise<string | undefined> {
  const pods = await podsUsing(scope, claim, ({ nodeName }) => nodeName !== undefined);
  if (!pods) await confirmChange(scope, claim, wanted);
  return pods;
}

/** That the claim must be replaced was decided from a cache. */
export async function confirmChange(
  scope: OwnerContext,
  claim: PersistentVolumeClaim,
  wanted: WantedClaim,
): Promise<void> {
  await confirmOwner(scope);
  // The class may allow expansion by now.
  const name = classNameOf(claim);
  if (immutableChanges(claim, wanted, await scope.api.get(StorageClass, { name })).length === 0)
    throw new ConflictError(`StorageClass ${name} has changed since it was read`);
}
