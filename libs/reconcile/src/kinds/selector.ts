import * as Type from 'typebox';
import { field } from './json.ts';
import type { KubeObject } from './object.ts';

/** The schema of a Kubernetes label selector, for use in your own kinds. */
export const LabelSelector = Type.Object({
  matchLabels: Type.Optional(Type.Record(Type.String(), Type.String())),
  matchExpressions: Type.Optional(
    Type.Array(
      Type.Object({
        key: Type.String(),
        operator: Type.Enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: Type.Optional(Type.Array(Type.String())),
      }),
    ),
  ),
});
export type LabelSelector = Type.Static<typeof LabelSelector>;

/** Narrows a list or a watch. */
export interface Selection {
  labels?: LabelSelector;
  /** Fields that must equal a value, such as `{ 'spec.nodeName': 'node-a' }`. */
  fields?: Record<string, string>;
}

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

/** Whether the object's labels satisfy the selector. An empty selector matches everything. `In` or `NotIn` without values throws. */
export function matchesLabels(
  object: { metadata: Pick<KubeObject['metadata'], 'labels'> },
  selector: LabelSelector,
): boolean {
  const empty = selector.matchExpressions?.find(
    ({ operator, values }) => operator.endsWith('In') && !values?.length,
  );
  // A `NotIn` would match everything.
  if (empty) throw new RangeError(`The selector's ${empty.operator} for ${empty.key} needs values`);
  return requirementsOf(selector).every((term) => meets(field(object.metadata.labels, term.key), term));
}

/** Whether a value, or its absence, meets one requirement of a selector of labels, nodes or quota scopes. */
export function meets(
  value: unknown,
  { operator, values = [] }: { operator: string; values?: string[] },
): boolean {
  const listed = values.some((candidate) => candidate === value);
  const verdicts: Record<string, boolean> = {
    In: listed,
    NotIn: !listed,
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
    Gt: Number(value) > Number(values[0]),
    Lt: Number(value) < Number(values[0]),
  };
  return verdicts[operator] ?? false;
}

export function isSelected(object: KubeObject, { labels = {}, fields = {} }: Selection): boolean {
  return (
    matchesLabels(object, labels) &&
    Object.entries(fields).every(([path, wanted]) => {
      const value = path.split('.').reduce(field, object) as string | number | boolean | undefined;
      // Go omits zero values from JSON, yet selects by them.
      return value === undefined ? ['', 'false', '0'].includes(wanted) : String(value) === wanted;
    })
  );
}

export function selectionQuery({ labels = {}, fields = {} }: Selection): Record<string, string | undefined> {
  const fieldTerms = Object.entries(fields).map(
    ([path, value]) => `${path}=${value.replace(/[\\,=]/g, '\\$&')}`,
  );
  return {
    labelSelector: requirementsOf(labels).map(labelTerm).join(',') || undefined,
    fieldSelector: fieldTerms.join(',') || undefined,
  };
}

function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  return [
    ...Object.entries(matchLabels).map(([key, value]): Requirement => ({
      key,
      operator: 'In',
      values: [value],
    })),
    ...matchExpressions,
  ];
}

function labelTerm({ key, operator, values = [] }: Requirement): string {
  // A label selector has no escapes, so any other character would change its meaning.
  const bad = [key, ...values].find((text) => !/^[\w./-]*$/.test(text));
  if (bad !== undefined) throw new RangeError(`${JSON.stringify(bad)} is not a valid label key or value`);
  const set = `(${values.join(',')})`;
  return { In: `${key} in ${set}`, NotIn: `${key} notin ${set}`, Exists: key, DoesNotExist: `!${key}` }[
    operator
  ];
}
