import type { CustomResourceDefinition } from './builtin.ts';
import { asJson, field, isJsonObject, type JsonObject } from './json.ts';
import { resourceOf, type Kind } from './kind.ts';
import type { Manifest } from './object.ts';

/** The kind's CustomResourceDefinition. It serves each of the kind's versions, and stores the first. */
export function crdFor(
  kind: Kind,
): Manifest<CustomResourceDefinition> & { apiVersion: string; kind: string } {
  return asJson({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: resourceOf(kind) },
    spec: {
      group: kind.group,
      scope: kind.scope,
      names: {
        kind: kind.kind,
        listKind: `${kind.kind}List`,
        plural: kind.plural,
        singular: kind.kind.toLowerCase(),
        shortNames: kind.shortNames && [...kind.shortNames],
      },
      versions: kind.versions.map((name, i) => ({
        name,
        served: true,
        storage: i === 0,
        subresources: 'status' in kind.schema.properties ? { status: {} } : undefined,
        additionalPrinterColumns: kind.columns && [...kind.columns],
        schema: { openAPIV3Schema: structural(kind.schema) },
      })),
    },
  });
}

/** Respells JSON Schema in the "structural" subset that a CRD allows. */
function structural(schema: unknown): JsonObject {
  if (!isJsonObject(schema)) throw new TypeError(`Not a schema: ${JSON.stringify(schema)}`);
  const { properties, patternProperties, additionalProperties, items, anyOf, const: only, ...rest } = schema;
  const choices =
    only === undefined ? ((rest['enum'] as unknown[] | undefined) ?? literalsOf(anyOf)) : [only];
  const type = rest['type'] ?? (choices && typeof choices[0]);
  const values = isJsonObject(patternProperties) ? Object.values(patternProperties)[0] : additionalProperties;
  const open = values === true || (type === undefined && !rest['x-kubernetes-int-or-string']);
  return {
    ...rest,
    type,
    enum: choices,
    items: items === undefined ? undefined : structural(items),
    properties: isJsonObject(properties)
      ? Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, structural(value)]))
      : undefined,
    additionalProperties: isJsonObject(values) ? structural(values) : undefined,
    ...(open && { 'x-kubernetes-preserve-unknown-fields': true }),
  };
}

function literalsOf(union: unknown): unknown[] | undefined {
  if (!Array.isArray(union)) return undefined;
  const literals = union.map((member) => field(member, 'const'));
  return literals.includes(undefined) ? undefined : literals;
}
