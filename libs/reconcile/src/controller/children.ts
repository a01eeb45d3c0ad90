import { indexBy, type Index } from '../cache/index-by.ts';
import { viewOf, type Source, type View } from '../cache/view.ts';
import { describe, keyIn, resourceOf, type Kind } from '../kinds/kind.ts';
import type { KubeObject, Manifest, Ref } from '../kinds/object.ts';
import { matchesLabels } from '../kinds/selector.ts';
import type { ApplyOptions } from '../writes/api.ts';
import { TerminalError } from '../writes/errors.ts';
import {
  claimantOf,
  hadOwnerOfSameName,
  isChildOf,
  ownerKeyOf,
  withOwner,
  type Ownership,
} from '../writes/ownership.ts';
import type { Reconciliation } from './controller.ts';

/** An entry of `owns` that says how its children are marked. */
export interface Owned extends Ownership {
  source: Source;
}

/** Options of `children.apply`. */
export interface ChildOptions<T> extends ApplyOptions<T> {
  /** Take over an object of this name that nobody has marked, always or if the function agrees. */
  adopt?: boolean | ((current: T) => boolean);
}

/** The objects that the reconciled object owns. Their kinds are listed in `owns`. No namespace means the owner's. */
export interface Children {
  /** `api.apply`, with the mark of ownership. An object that is not ours is left alone, and stalls the reconcile as `NotOurs`. */
  apply<T extends KubeObject>(
    kind: Kind<T>,
    manifest: Manifest<NoInfer<T>>,
    options?: ChildOptions<T>,
  ): Promise<T>;
  /** From the cache. */
  list<T extends KubeObject>(source: Source<T>): T[];
  /** Deletes every child of the kind but those to keep. */
  prune(kind: Kind, keep: readonly { metadata: Ref }[]): Promise<void>;
}

export interface ChildKind extends Ownership {
  byOwner: Index;
}

export function childKind(owned: Source | Owned, ownerKind: Kind): ChildKind {
  const { source, ...ownership } = 'source' in owned ? owned : { source: owned };
  return { ...ownership, byOwner: indexBy(source, (child) => ownerKeyOf(child, ownerKind)) };
}

export function childrenOf(
  owner: { kind: Kind; object: KubeObject },
  childKinds: readonly ChildKind[],
  reconciliation: Reconciliation,
): Children {
  const declared = (kind: Kind): [ChildKind, ...ChildKind[]] => {
    const [first, ...more] = childKinds.filter(
      ({ byOwner }) => resourceOf(byOwner.view.of) === resourceOf(kind),
    );
    if (!first) throw new TypeError(`${kind.kind} is not listed in the controller's "owns"`);
    return [first, ...more];
  };

  const list = (entries: ChildKind[]): KubeObject[] =>
    entries
      .flatMap(({ byOwner }) => reconciliation.cache.find(byOwner, keyIn(owner.kind, owner.object.metadata)))
      .filter((child) => isChildOf(child, owner));

  const placed = <Metadata extends Ref>(kind: Kind, metadata: Metadata): Metadata => {
    if (kind.scope === 'Cluster' || metadata.namespace) return metadata;
    const { namespace } = owner.object.metadata;
    if (!namespace)
      throw new TypeError(`${kind.kind} ${metadata.name} needs a namespace, since its owner has none`);
    return { ...metadata, namespace };
  };

  return {
    async apply(kind, child, options = {}) {
      const manifest = { ...child, metadata: placed(kind, child.metadata) };
      const [ownership] = declared(kind);
      const current = await reconciliation.api.current(kind, manifest.metadata);
      const apiVersion = await reconciliation.apiVersionOf(owner.kind);
      const owned = withOwner(manifest, { ...owner, apiVersion }, ownership);
      // It would be neither repaired nor pruned.
      if (
        !declared(kind).some(({ byOwner }) =>
          isInView(byOwner.view, owned.metadata.name, {
            ...current?.metadata.labels,
            ...owned.metadata.labels,
          }),
        )
      )
        throw new TypeError(
          `${describe(kind, manifest.metadata)} lacks the name or the labels of its view in "owns"`,
        );
      const refusal = current && refusalOf(kind, current, owner, options);
      if (refusal) {
        // Outside a view's selector, no watch would tell us that it has gone.
        const watched = declared(kind).some(({ byOwner }) =>
          reconciliation.cache.get(byOwner.view, manifest.metadata),
        );
        throw watched ? new TerminalError('NotOurs', refusal) : new Error(refusal);
      }
      return reconciliation.api.applyOver(current, kind, owned, options);
    },

    list<T extends KubeObject>(source: Source<T>) {
      const wanted = viewOf(source);
      const alike = declared(wanted.of).filter(
        ({ byOwner: { view } }) =>
          view.project === wanted.project && view.metadataOnly === wanted.metadataOnly,
      );
      if (alike.length === 0)
        throw new TypeError(`List the children by the view of ${wanted.of.kind} that is in "owns"`);
      return list(alike) as T[];
    },

    async prune(kind, keep) {
      const kept = new Set(keep.map(({ metadata }) => keyIn(kind, placed(kind, metadata))));
      for (const child of list(declared(kind))) {
        if (!kept.has(keyIn(kind, child.metadata))) await reconciliation.api.delete(kind, child);
      }
    },
  };
}

function isInView(view: View, name: string, labels: Record<string, string>): boolean {
  return (view.name ?? name) === name && matchesLabels({ metadata: { labels } }, view.labels ?? {});
}

function refusalOf<T extends KubeObject>(
  kind: Kind<T>,
  object: T,
  owner: { kind: Kind; object: KubeObject },
  { adopt }: ChildOptions<T>,
): string | undefined {
  if (isChildOf(object, owner)) return undefined;
  const claimant = claimantOf(object);
  const adopts = (): boolean | undefined => (typeof adopt === 'function' ? adopt(object) : adopt);
  if (claimant === undefined && (hadOwnerOfSameName(object, owner) || adopts())) return undefined;
  const whose = claimant === undefined ? 'was made by someone else' : `belongs to ${claimant}`;
  return `${describe(kind, object.metadata)} exists and ${whose}`;
}
