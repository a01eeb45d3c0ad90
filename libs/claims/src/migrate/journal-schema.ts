// The stored format of a move's journal. It may only gain optional fields. Version 2 tells an earlier release
// not to drive a move that it would take for one of its own.
import { Type, validator, type ObjectMeta } from '@stowage/reconcile';
import type { ClaimSpec } from '../core/spec.ts';
import type { PodSpec, Resources, Toleration } from './pod-spec.ts';
import type { Reach } from './placement/topology.ts';

const text = Type.String();
const Texts = Type.Optional(Type.Array(text));
const Strings = Type.Optional(Type.Record(text, text));
const Spec = Type.Unsafe<ClaimSpec>(Type.Object({}));
const listOf = <Field extends keyof ObjectMeta>(): Type.TOptional<Type.TUnsafe<ObjectMeta[Field]>> =>
  Type.Optional(Type.Unsafe<ObjectMeta[Field]>(Type.Array(Type.Object({}))));

const Tolerations = Type.Optional(Type.Unsafe<Toleration[]>(Type.Array(Type.Object({}))));

/** Where the new volume may be, so that the workload can run on it. */
const Placement = Type.Object({
  reach: Type.Optional(Type.Unsafe<NonNullable<Reach>>(Type.Array(Type.Object({})))),
  tolerations: Tolerations,
  /** What a person has asked for. */
  destination: Type.Optional(
    Type.Object({ node: Type.Optional(text), zone: Type.Optional(text), awayFrom: Type.Optional(text) }),
  ),
  /** A workload whose template names a node. Its pods get past the scheduler, and so past the lock. */
  pinned: Type.Optional(text),
  /** The node to prefer. */
  node: Type.Optional(text),
  /** The workload's, without which no other pod may read its files. */
  seLinuxOptions: Type.Optional(
    Type.Unsafe<NonNullable<PodSpec['securityContext']>['seLinuxOptions']>(Type.Object({})),
  ),
});
export type Placement = Type.Static<typeof Placement>;

/** A sender and a receiver make the copy, and no Job. */
const Pods = Type.Object({
  /** They run in the claim's namespace, and begin before the lock. */
  live: Type.Boolean(),
  bytesPerSecond: Type.Optional(Type.Number()),
  /** The UIDs of those that were interrupted. */
  lost: Texts,
});
export type Pods = Type.Static<typeof Pods>;

/** Another claim of the same pods that moves along, and the volume that it leaves. */
const Companion = Type.Object({ name: text, volume: text });
export type Companion = Type.Static<typeof Companion>;

/** What a move has learned of its new volume. */
const NewVolume = Type.Object({
  name: text,
  /** A restored volume has another, and may hold what was written after the backup. */
  uid: text,
  /** For after the move. Until then it is retained. */
  reclaimPolicy: text,
  /** Whether the copier found it free of others' files. Absent until the copier has looked. */
  empty: Type.Optional(Type.Boolean()),
});
export type NewVolume = Type.Static<typeof NewVolume>;

/** What a live move knows of the pods that write to the old volume. */
const Writers = Type.Object({
  /** While some run: how long they could go on after a forced deletion. */
  graceSeconds: Type.Optional(Type.Number()),
  /** When the last that vanished without stopping first has surely stopped. */
  quietAt: Type.Optional(text),
});

/** What a move waits for. It is `blocked` if a person may have to act, and `inUse` if the workload must stop. */
const Note = Type.Object({
  text,
  blocked: Type.Optional(Type.Boolean()),
  inUse: Type.Optional(Type.Boolean()),
});
export type Note = Type.Static<typeof Note>;

/** Where a move stands. Only `Copying` has a choice of what follows. */
const Phase = Type.Union([
  Type.Object({ phase: Type.Literal('Copying') }),
  Type.Object({ phase: Type.Enum(['Committed', 'Done']), newVolume: text }),
  Type.Object({ phase: Type.Literal('Returning'), reason: text, failed: Type.Boolean() }),
]);
export type Phase = Type.Static<typeof Phase>;

const Fields = Type.Object(
  {
    version: Type.Enum([1, 2]),
    /** The claim as it was. */
    claim: Type.Object({
      namespace: text,
      name: text,
      uid: text,
      labels: Strings,
      annotations: Strings,
      ownerReferences: listOf<'ownerReferences'>(),
      spec: Spec,
    }),
    /** The old volume's own, to which it returns if the move does. */
    reclaimPolicy: text,
    /** The claim's `managedFields`. */
    managers: listOf<'managedFields'>(),
    target: Type.Object({
      /** Of the claim that takes the name. */
      spec: Spec,
      annotations: Strings,
      /** What the new volume is asked for with, if not `spec`. */
      volumeSpec: Type.Optional(Spec),
      /** The class's. */
      reclaimPolicy: text,
      /** The copy runs in another namespace, so a claim of its own has the volume made in the real claim's. */
      provisioning: Type.Optional(Type.Object({ node: Type.Optional(text) })),
      placement: Type.Optional(Placement),
      volume: Type.Optional(NewVolume),
    }),
    copier: Type.Object({
      namespace: text,
      image: text,
      deadlineSeconds: Type.Number(),
      dropAttributes: Texts,
      /** The keys of the taints around the old volume. */
      tolerates: Texts,
      tolerations: Tolerations,
      resources: Type.Optional(Type.Unsafe<Resources>(Type.Object({}))),
      pullSecrets: Texts,
      pods: Type.Optional(Pods),
    }),
    /** Who asked, unless a person did. `kind` is `Kind.group`, and `wish` the fingerprint of the wanted spec. */
    owner: Type.Optional(Type.Object({ kind: text, name: text, wish: text })),
    companions: Type.Optional(Type.Array(Companion)),
    /** Nothing is copied: `target.volume` is one that an earlier move has retained. It is 2 for the undo of an undo, and so on. */
    undoes: Type.Optional(Type.Integer({ minimum: 1 })),
    /** The annotations that make the old volume a user's home. They pass to the new one, which is left parked. */
    home: Strings,
    /** The claim is about to be deleted by the move, or has been. Version 1 never said so. */
    locked: Type.Optional(Type.Boolean()),
    writers: Type.Optional(Writers),
    note: Type.Optional(Note),
    endedAt: Type.Optional(text),
  },
  { allOf: [Phase] },
);

/** All that it takes to end a move, from any state and without its owner. */
export type Journal = Phase & Type.Static<typeof Fields>;

/** What keeps a value from being a {@link Journal}. */
export const journalProblems = validator(Fields);

export function isLive({ copier }: Journal): boolean {
  return copier.pods?.live ?? false;
}

/** One Job copies only files, and at full speed. */
export function suitsJob({ claim }: Journal, bytesPerSecond: number | undefined): boolean {
  return claim.spec.volumeMode !== 'Block' && !bytesPerSecond;
}
