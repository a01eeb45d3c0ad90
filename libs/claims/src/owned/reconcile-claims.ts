import {
  can,
  ConflictError,
  hasCode,
  indexBy,
  isTerminating,
  keyOf,
  messageOf,
  ownerKeyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  type Access,
  type Context,
  type Index,
  type Kind,
  type Source,
} from '@stowage/reconcile';
import { unboundAccess } from '../core/unbound.ts';
import { ClaimUsers } from '../core/users.ts';
import type { Copier } from '../migrate/copier.ts';
import { MovingVolumes } from '../migrate/journal.ts';
import { isOurs, isOursIfNamed, ownership, type ClaimOwner } from './metadata.ts';
import { underway } from './migrate.ts';
import { cachedClaim, mark, type OwnerContext } from './owner-context.ts';
import type { ClaimPolicy } from './policy.ts';
import { provide } from './provide.ts';
import { release } from './release.ts';
import { isWarning, reportOn, type ClaimReport } from './report.ts';
import { DEFAULT_MAX_RETAINED_VOLUMES, reserveRetained, RetainedVolumes } from './retained.ts';
import { protectRetained, reportShared } from './shared-storage.ts';
import { mergeByName, type InvalidClaim, type WantedClaim } from './wanted.ts';

/** What {@link reconcileClaims} takes. */
export interface ClaimsRequest {
  /** A namespaced object. Its claims outlive it, and belong to a later owner of the same name. */
  owner: ClaimOwner;
  /** Entries of one name share a claim. */
  wanted: readonly (WantedClaim | InvalidClaim)[];
  /** Claims that the owner mounts without describing them. They are never created, changed or deleted. */
  keep?: readonly string[];
  policy?: ClaimPolicy;
  /** Where `Migrate` copies. It also needs {@link claimMoves} among the controllers. */
  copier?: Copier;
  /** How many volumes `Recreate` and `Migrate` may leave behind for one namespace. Default: 10. */
  maxRetainedVolumes?: number;
}

/** What {@link reconcileClaims} reads and writes. Spread it into the controller's definition. */
export const claimsNeeds: { watches: readonly Source[]; access: readonly Access[] } = {
  watches: [PersistentVolumeClaim, StorageClass, ClaimUsers, MovingVolumes, ...RetainedVolumes],
  access: [
    can(PersistentVolumeClaim, ['create', 'patch', 'delete']),
    can(PersistentVolume, ['get', 'patch']),
    ...unboundAccess,
  ],
};

/** The work on one claim. */
interface Task {
  name: string;
  /** For messages. */
  subject: string;
  run: () => Promise<ClaimReport | undefined>;
}

/**
 * Brings an owner's claims into line with what it wants, and reports on each. One claim's trouble holds up no
 * other. For an owner that is being deleted it creates nothing, and only records the policy on the claims.
 *
 * @example
 * const claims = await reconcileClaims(context, { owner: { kind: Database, object: database }, wanted });
 * return outcomeOfClaims(claims, { status: { claims } });
 */
export async function reconcileClaims(context: Context, request: ClaimsRequest): Promise<ClaimReport[]> {
  const { owner, keep = [], copier, maxRetainedVolumes = DEFAULT_MAX_RETAINED_VOLUMES } = request;
  if (owner.kind.scope === 'Cluster') throw new TypeError(`A ${owner.kind.kind} has no namespace for claims`);
  const scope: OwnerContext = { ...context, owner, copier, maxRetainedVolumes };
  const { wanted, invalid } = mergeByName(isTerminating(owner.object) ? [] : request.wanted);
  const unclear = request.wanted.some(({ name }) => name === undefined);
  const policy: ClaimPolicy = { ...request.policy, ...(unclear && { unwantedClaims: 'Retain' }) };

  const provided = new Set(wanted.map(({ name }) => name));
  const spared = new Set(
    [...keep, ...invalid.flatMap(({ name }) => name ?? [])].filter((name) => !provided.has(name)),
  );
  const unwanted = claimsOf(scope).filter(
    ({ metadata: { name } }) => !provided.has(name) && !spared.has(name),
  );
  const task = (name: string, run: Task['run'], subject = `claim ${name}`): Task => ({
    name,
    subject,
    run: () => withRetained(scope, name, run),
  });

  const reports = [
    ...invalid.map(({ name, problem }): ClaimReport => ({ name, state: 'Invalid', message: problem })),
    ...(await runAll([
      ...wanted.map((claim) =>
        task(
          claim.name,
          async () => (await underway(scope, claim.name)) ?? provide(scope, claim, policy),
          `claim ${claim.name} of ${claim.field}`,
        ),
      ),
      ...[...spared].map((name) => task(name, () => spare(scope, name, keep.includes(name)))),
      ...unwanted.map(({ metadata: { name } }) => task(name, () => release(scope, name, policy))),
    ])),
  ];
  for (const { state: reason, message = '' } of reports.filter(isWarning))
    context.event(owner.kind, owner.object, { type: 'Warning', reason, message });
  return reports;
}

/** Keeps the volumes that are retained under a name safe, whatever the work on the claim of that name is. */
async function withRetained(
  scope: OwnerContext,
  name: string,
  run: Task['run'],
): Promise<ClaimReport | undefined> {
  await reserveRetained(scope, { namespace: scope.owner.object.metadata.namespace, name });
  const claim = cachedClaim(scope, name);
  const checked = claim && isOurs(claim, scope.owner) ? await protectRetained(scope, claim) : undefined;
  const report = await run();
  return checked?.twin && report?.state === 'Bound' ? reportShared(checked.claim, checked.twin) : report;
}

/** Only takes a claim of ours out of the garbage collector's reach. */
async function spare(scope: OwnerContext, name: string, isKept: boolean): Promise<ClaimReport | undefined> {
  const claim = cachedClaim(scope, name);
  // A claim that is merely mounted may well be a third party's.
  if (!claim || !(isKept ? isOurs : isOursIfNamed)(claim, scope.owner)) return undefined;
  await mark(scope, claim, ownership(claim, scope.owner, 'wanted'));
  return isKept ? reportOn(claim, 'Kept') : undefined;
}

/** A lost race is no news for the owner, so it is thrown, but only after the other claims have had their turn. */
async function runAll(tasks: readonly Task[]): Promise<ClaimReport[]> {
  const reports: ClaimReport[] = [];
  let conflict: ConflictError | undefined;
  for (const { name, subject, run } of tasks) {
    try {
      const report = await run();
      if (report) reports.push(report);
    } catch (error) {
      if (error instanceof TypeError) throw error;
      if (error instanceof ConflictError) conflict ??= error;
      const state = hasCode(error, 400) || hasCode(error, 422) ? 'Refused' : 'Error';
      reports.push({ name, state, message: `Cannot reconcile ${subject}: ${messageOf(error)}` });
    }
  }
  if (conflict) throw conflict;
  return reports;
}

// The cache keeps an index by its identity, so each kind must have just one.
const indexes = new WeakMap<Kind, Index<PersistentVolumeClaim>>();

function claimsOf({ cache, owner }: OwnerContext): PersistentVolumeClaim[] {
  const { kind, object } = owner;
  const byOwner = indexes.get(kind) ?? indexBy(PersistentVolumeClaim, (claim) => ownerKeyOf(claim, kind));
  indexes.set(kind, byOwner);
  return cache.find(byOwner, keyOf(object.metadata)).filter((claim) => isOurs(claim, owner));
}
