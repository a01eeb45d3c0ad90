import * as Type from 'typebox';
import { field } from './json.ts';
import type { Kind } from './kind.ts';

const Condition = Type.Object({
  type: Type.String(),
  status: Type.Enum(['True', 'False', 'Unknown']),
  reason: Type.String(),
  message: Type.String(),
  lastTransitionTime: Type.String({ format: 'date-time' }),
  observedGeneration: Type.Optional(Type.Integer({ format: 'int64' })),
});

/** An entry of `status.conditions`. */
export type Condition = Type.Static<typeof Condition>;

const conditionFields = {
  // kstatus ignores an absent observedGeneration, so a new object would look finished.
  observedGeneration: Type.Optional(Type.Integer({ format: 'int64', default: -1 })),
  conditions: Type.Optional(
    Type.Array(Condition, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] }),
  ),
};

/** The schema of a `status` that holds `conditions` and `observedGeneration` beside your own optional fields. */
export function conditionsStatus<Fields extends Type.TProperties>(
  fields: Fields,
): Type.TOptional<Type.TObject<Fields & typeof conditionFields>> {
  const status = Type.Optional(Type.Object({ ...fields, ...conditionFields }, { default: {} }));
  return status;
}

export function hasConditions(kind: Kind): boolean {
  const fields = field(kind.schema.properties['status'], 'properties');
  return Object.keys(conditionFields).every((name) => field(fields, name) !== undefined);
}

/** The object's condition of one type, such as `Ready`. */
export function conditionOf<Entry extends { type: string } = Condition>(
  object: { status?: { conditions?: Entry[] } } | undefined,
  type: string,
): Entry | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}
