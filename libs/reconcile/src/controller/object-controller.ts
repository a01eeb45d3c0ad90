import { indexBy } from '../cache/index-by.ts';
import { viewOf, type Source, type View } from '../cache/view.ts';
import { hasCode } from '../client/errors.ts';
import { hasConditions } from '../kinds/conditions.ts';
import type { Kind } from '../kinds/kind.ts';
import { isTerminating, keyOf, refOf, type KubeObject } from '../kinds/object.ts';
import type { StatusOf } from '../writes/api.ts';
import { outcomeOfError, ready, stalled, type Outcome } from './outcome.ts';

import { addFinalizer, hasFinalizer, removeFinalizer } from '../writes/finalizers.ts';
import { accessWithin, type Access } from './access.ts';
import { childKind, childrenOf, type ChildKind, type Children, type Owned } from './children.ts';
import type { Cache, Context } from './context.ts';
import {
  controllerFrom,
  type Controller,
  type ControllerOptions,
  type Reconciliation,
} from './controller.ts';

/** What an object's reconciler works with. */
export interface ObjectContext extends Context {
  children: Children;
}

/** The outcome of reconciling a `T`, which may carry fields of its status. */
export type OutcomeFor<T> = Outcome<Partial<StatusOf<T>>>;

/** What a reconciler may return, in which a literal such as `[]` is inferred as read-only. */
type Result<T> = Outcome<ReadonlyDeep<Partial<StatusOf<T>>>>;
type ReadonlyDeep<T> = T extends object ? { readonly [Key in keyof T]: ReadonlyDeep<T[Key]> } : T;

/** Work that must be done before an object may go. */
export interface Finalizer<T extends KubeObject> {
  name: string;
  /** Default: always. When this turns false, the finalizer is removed without cleanup. */
  when?: (object: T) => boolean;
  /** Runs for invalid objects too, so narrow with `kind.is`. The finalizer goes once it returns `ready()`. */
  cleanup: (object: KubeObject, context: ObjectContext) => Result<T> | Promise<Result<T>>;
}

/** What {@link defineController} takes. */
export interface ObjectControllerOptions<T extends KubeObject> extends ControllerOptions {
  /** The kind or view whose objects are reconciled. */
  for: Source<T>;
  /** For logs and metrics. Default: the kind, in lower case. */
  name?: string;
  /** Objects for which this is false are not touched at all. */
  serves?: (object: KubeObject, cache: Cache) => boolean;
  /** The kinds of the object's children. A child's change wakes its owner. */
  owns?: readonly (Source | Owned)[];
  /** Called for valid objects that are not being deleted, with the finalizer already stored. */
  reconcile: (object: T, context: ObjectContext) => Result<T> | Promise<Result<T>>;
  finalizer?: Finalizer<T>;
  /** Turns an outcome into a status of the kind's own shape, in place of conditions. The object may be invalid. */
  toStatus?: (object: KubeObject, outcome: OutcomeFor<T>) => Partial<StatusOf<T>>;
}

/**
 * Defines a controller that reconciles each object of a kind, and reports the outcome on it.
 *
 * @example
 * defineController({
 *   for: Backup,
 *   owns: [Job],
 *   async reconcile(backup, { children }) {
 *     const job = await children.apply(Job, jobFor(backup));
 *     return job.status?.succeeded ? ready() : waiting('Copying', 'The Job has not finished');
 *   },
 * });
 */
export function defineController<T extends KubeObject>(options: ObjectControllerOptions<T>): Controller {
  const view = viewOf(options.for);
  const childKinds = (options.owns ?? []).map((owned) => childKind(owned, view.of));

  async function reconcile(key: string, reconciliation: Reconciliation): Promise<Outcome> {
    const object = reconciliation.cache.get(view, refOf(key));
    if (!object || options.serves?.(object, reconciliation.cache) === false) return ready();
    const children = childrenOf({ kind: view.of, object }, childKinds, reconciliation);
    const step = isTerminating(object) ? finalize : converge;
    const outcome = await reconciliation.attempt(() =>
      step(options, object, { ...reconciliation, children }),
    );
    if (!outcome) return ready();
    if (reconciliation.isRoutine(outcome)) return outcome;
    const trouble = await reconciliation.attempt(() => reportOn(options, object, outcome, reconciliation));
    // When both fail, the first failure is the one to tell.
    return outcome.state === 'failed' ? outcome : (trouble ?? outcome);
  }

  return controllerFrom({
    ...options,
    name: options.name ?? view.of.kind.toLowerCase(),
    keys: [indexBy(view, ({ metadata }) => keyOf(metadata)), ...childKinds.map(({ byOwner }) => byOwner)],
    access: [...impliedAccess(options, view, childKinds), ...(options.access ?? [])],
    reconcile,
  });
}

async function converge<T extends KubeObject>(
  { for: source, finalizer, reconcile }: ObjectControllerOptions<T>,
  object: T,
  context: ObjectContext,
): Promise<Result<T>> {
  const kind = viewOf(source).of;
  // A projection cannot be checked against the whole object's schema.
  const problems = object.kind === undefined ? [] : kind.problems(object);
  if (problems.length > 0) return stalled('Invalid', problems.join('; '));
  if (!finalizer) return reconcile(object, context);
  const edit = (finalizer.when?.(object) ?? true) ? addFinalizer : removeFinalizer;
  return reconcile(await edit(context.api, kind, object, finalizer.name), context);
}

/** Resolves to nothing when there is nothing left to report on. */
async function finalize<T extends KubeObject>(
  { for: source, finalizer }: ObjectControllerOptions<T>,
  object: T,
  context: ObjectContext & Pick<Reconciliation, 'latest'>,
): Promise<Result<T> | undefined> {
  if (!finalizer || !hasFinalizer(object, finalizer.name)) return undefined;
  const outcome = await finalizer.cleanup(object, context);
  if (outcome.state !== 'ready') return outcome;
  await removeFinalizer(context.api, viewOf(source).of, context.latest(object), finalizer.name);
  return undefined;
}

async function reportOn<T extends KubeObject>(
  { for: source, toStatus }: ObjectControllerOptions<T>,
  object: T,
  result: Result<T>,
  reconciliation: Reconciliation,
): Promise<undefined> {
  const kind = viewOf(source).of as Kind<T>;
  const latest = reconciliation.latest(object);
  const outcome = result as OutcomeFor<T>;
  if (toStatus) await reconciliation.reportingApi.setStatus(kind, latest, toStatus(latest, outcome));
  else
    await reconciliation.report(kind, latest, outcome).catch(async (error: unknown) => {
      // The server refuses the author's fields, which the object should then say.
      if (hasCode(error, 422) && outcome.status)
        await reconciliation.report(kind, latest, outcomeOfError(error));
      throw error;
    });
}

function impliedAccess<T extends KubeObject>(
  { finalizer, toStatus }: ObjectControllerOptions<T>,
  view: View,
  childKinds: readonly ChildKind[],
): Access[] {
  const blocksDeletion = childKinds.some(({ blockOwnerDeletion }) => blockOwnerDeletion);
  return [
    ...(finalizer ? [accessWithin(view, ['patch'])] : []),
    ...(toStatus || hasConditions(view.of) ? [accessWithin(view, ['patch'], 'status')] : []),
    ...(blocksDeletion ? [accessWithin(view, ['update'], 'finalizers')] : []),
    ...childKinds.map(({ byOwner }) => accessWithin(byOwner.view, ['create', 'patch', 'delete'])),
  ];
}
