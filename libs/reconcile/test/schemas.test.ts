import { afterAll, expect, test } from '@jest/globals';
import { defineKind, hasCode, Type } from '@stowage/reconcile';
import { startCluster } from '@stowage/testing';
import fc from 'fast-check';

const cluster = await startCluster({ controllerManager: false });
afterAll(() => cluster.stop());

const kindWith = (fields: Type.TProperties, kind = 'Sample') =>
  defineKind({
    ...{ group: 'example.org', version: 'v1', kind, plural: `${kind.toLowerCase()}s`, scope: 'Cluster' },
    schema: Type.Object({ spec: Type.Object(fields) }),
  });

test.each([
  [Type.Union([Type.String(), Type.Boolean()]), 'field: a CRD cannot express a Union of boolean,string'],
  [
    Type.Array(Type.Union([Type.Object({}), Type.Object({ a: Type.String() })])),
    'field[]: a CRD cannot express a Union',
  ],
  [Type.Enum(['a', 1]), 'field: a CRD cannot express choices of several types'],
  [Type.Tuple([Type.String()]), 'field: a CRD cannot express'],
  [
    Type.Intersect([Type.Object({ a: Type.String() }), Type.Object({ b: Type.String() })]),
    'field: a CRD cannot express an Intersect',
  ],
  [
    Type.Record(Type.Integer(), Type.String()),
    'field: a CRD cannot express a Record whose keys are restricted',
  ],
  [
    Type.Object({ name: Type.String({ pattern: '^(?!kube-)' }) }),
    'field.name: a CRD cannot express this pattern',
  ],
  [Type.Array(Type.Object({}), { uniqueItems: true }), 'field: a CRD cannot express uniqueItems'],
  [Type.Object({}, { oneOf: [{ properties: { a: { const: 1 } } }] }), 'field: a CRD cannot express "oneOf"'],
  [Type.Null(), 'field: a CRD cannot express this type'],
])('a schema that has no faithful CRD is refused at definition, with its path (%#)', (field, message) => {
  expect(() => kindWith({ field })).toThrow(`Sample.spec.${message}`);
});

test("another project's kind may be read by any schema", () => {
  const schema = Type.Object({ size: Type.Union([Type.String(), Type.Number()]) });
  const Theirs = defineKind({ ...kindWith({}), version: 'v1', schema, external: true });
  expect([1.5, true].map((size) => Theirs.is({ size } as never))).toEqual([true, false]);
});

const texts = fc.constantFrom('', 'a', 'ABC', 'abc', 'a\n', 'é', '😀😀', '7', 'a b', 'a\u00a0b');
const numbers = fc.constantFrom(-1, 0, 1, 2, 3, 42, 1.5);
const anything = fc.oneof(texts, numbers, fc.constantFrom(true, null, [], {}, [null], { a: 1 }));
const some = (options: Record<string, unknown[]>) =>
  fc.record(
    Object.fromEntries(Object.entries(options).map(([name, values]) => [name, fc.constantFrom(...values)])),
    { requiredKeys: [], noNullPrototype: true },
  );

/** A schema, and values that mostly have its shape. */
type Case = { schema: Type.TSchema; values: fc.Arbitrary<unknown> };
const caseOf = (schema: Type.TSchema, values: fc.Arbitrary<unknown>): Case => ({
  schema,
  values: fc.oneof({ arbitrary: values, weight: 4 }, anything),
});

const patterns = ['^(?i)[a-z]+$', '^[[:alpha:]]*$', '^\\pL+\\z', '\\s', '^.$', '(?P<digit>\\d)'];
const strings = some({ pattern: patterns, minLength: [1, 3], maxLength: [2, 3] }).map((limits) =>
  Type.String(limits),
);
const bounds = fc.oneof(
  some({ minimum: [0, 2], exclusiveMaximum: [3] }),
  some({ exclusiveMinimum: [0], maximum: [2], multipleOf: [2] }),
);
const { cases } = fc.letrec<{ cases: Case }>((tie) => ({
  cases: fc.oneof(
    { maxDepth: 3 },
    strings.map((schema) => caseOf(schema, texts)),
    bounds.map((limits) => caseOf(Type.Integer(limits), numbers)),
    bounds.map((limits) => caseOf(Type.Number(limits), numbers)),
    fc
      .constantFrom(
        Type.Boolean(),
        Type.Unknown(),
        Type.Enum(['a', 'abc']),
        Type.Literal(2),
        Type.Union([Type.Literal('a'), Type.Literal('7')]),
      )
      .map((schema) => caseOf(schema, anything)),
    fc
      .tuple(strings, bounds)
      .map(([text, limits]) => caseOf(Type.Union([Type.Integer(limits), text]), anything)),
    tie('cases').map(({ schema, values }) =>
      caseOf(Type.Union([schema, Type.Null()]), fc.option(values, { freq: 2 })),
    ),
    fc
      .tuple(tie('cases'), some({ minItems: [1], maxItems: [1] }))
      .map(([{ schema, values }, limits]) =>
        caseOf(Type.Array(schema, limits), fc.array(values, { maxLength: 2 })),
      ),
    strings.map((schema) =>
      caseOf(
        Type.Array(schema, { uniqueItems: true }),
        fc.array(fc.constantFrom('a', 'abc'), { maxLength: 2 }),
      ),
    ),
    tie('cases').map(({ schema, values }) =>
      caseOf(Type.Record(Type.String(), schema), fc.dictionary(fc.constantFrom('a', 'b'), values)),
    ),
    fc
      .tuple(tie('cases'), tie('cases'))
      .map(([a, b]) =>
        caseOf(
          Type.Object({ a: a.schema, b: Type.Optional(b.schema) }),
          fc.record({ a: a.values, b: b.values }, { requiredKeys: [] }),
        ),
      ),
  ),
}));

test('for generated schemas and values, the API server and the validator agree', async () => {
  // One CRD holds them all, since each takes a second to install.
  const all = fc.sample(cases, { seed: 1, numRuns: 120 });
  const Sample = kindWith(
    Object.fromEntries(all.map(({ schema }, i) => [`field${i}`, Type.Optional(schema)])),
  );
  await cluster.install(Sample);
  const verdicts = { accepted: 0, refused: 0 };
  for (const [i, { schema, values }] of all.entries()) {
    for (const value of fc.sample(values, { seed: i, numRuns: 8 })) {
      const sent = JSON.parse(
        JSON.stringify({ metadata: { name: 'sample' }, spec: { [`field${i}`]: value } }),
      );
      const stored = await cluster.api.dryRun.create(Sample, sent).catch((error) => {
        if (!hasCode(error, 422) && !hasCode(error, 400)) throw error;
      });
      // The server drops unknown fields, and a null that is not allowed, before it validates.
      expect({ schema, value, isValid: Sample.is(stored ?? sent) }).toEqual({
        schema,
        value,
        isValid: stored !== undefined,
      });
      if (value === null && Sample.is(sent)) expect(stored!.spec).toEqual(sent.spec);
      verdicts[stored ? 'accepted' : 'refused']++;
    }
  }
  expect(Math.min(verdicts.accepted, verdicts.refused)).toBeGreaterThan(200);
});
