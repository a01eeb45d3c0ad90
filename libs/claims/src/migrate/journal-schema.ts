// The stored format of a move's journal. It may only gain optional fields.
import { Type, validator, type ObjectMeta } from '@stowage/reconcile';
import type { ClaimSpec } from '../core/spec.ts';

const text = Type.String();
const Texts = Type.Optional(Type.Array(text));
const Strings = Type.Optional(Type.Record(text, text));
const Spec = Type.Unsafe<ClaimSpec>(Type.Object({}));
const listOf = <Field extends keyof ObjectMeta>(): Type.TOptional<Type.TUnsafe<ObjectMeta[Field]>> =>
  Type.Optional(Type.Unsafe<ObjectMeta[Field]>(Type.Array(Type.Object({}))));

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

/** What a move waits for. It is `blocked` if a person may have to act. */
const Note = Type.Object({ text, blocked: Type.Optional(Type.Boolean()) });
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
    version: Type.Literal(1),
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
      volume: Type.Optional(NewVolume),
    }),
    copier: Type.Object({
      namespace: text,
      image: text,
      deadlineSeconds: Type.Number(),
      dropAttributes: Texts,
      /** The keys of taints. */
      tolerates: Texts,
    }),
    /** Who asked, unless a person did. `kind` is `Kind.group`, and `wish` the fingerprint of the wanted spec. */
    owner: Type.Optional(Type.Object({ kind: text, name: text, wish: text })),
    note: Type.Optional(Note),
  },
  { allOf: [Phase] },
);

/** All that it takes to end a move, from any state and without its owner. */
export type Journal = Phase & Type.Static<typeof Fields>;

/** What keeps a value from being a {@link Journal}. */
export const journalProblems = validator(Fields);
