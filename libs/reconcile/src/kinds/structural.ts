// Respells JSON Schema in the "structural" subset that a CRD allows.
import { RE2JS } from 're2js';
import { field, isJsonObject, type JsonObject } from './json.ts';

const INT_OR_STRING = 'x-kubernetes-int-or-string';
const KEEPS_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';
/** These mean the same in both. */
const SHARED =
  /^(x-kubernetes-.*|type|title|description|default|example|externalDocs|format|nullable|pattern|required|multipleOf|(min|max)(imum|Length|Items|Properties))$/;
/** These constrain nothing. */
const NOTES = ['$id', '$schema', '$comment', 'examples', 'deprecated', 'readOnly', 'writeOnly'];
const SCALARS: unknown[] = ['string', 'integer', 'number', 'boolean'];
const LOGIC = ['anyOf', 'allOf', 'oneOf', 'not'];
/** TypeBox's pattern for the keys of `Record(String, …)`. */
const ANY_KEY = '^.*$';

/** Throws, with the field's path, where no CRD would accept just what the schema does. */
export function structuralSchema({ kind, schema }: { kind: string; schema: unknown }): JsonObject {
  return structural(schema, kind);
}

function structural(schema: unknown, path: string): JsonObject {
  if (!isJsonObject(schema)) return refuse(path, 'a tuple, or a schema that is no object');
  if (Array.isArray(schema['anyOf']) && schema['type'] === undefined) return union(schema, path);
  const result: JsonObject = {};
  for (const [keyword, value] of Object.entries(schema))
    Object.assign(result, respelled(keyword, value, schema, path));
  if (Array.isArray(result['type']) || result['type'] === 'null')
    return refuse(path, 'this type, other than in a Union');
  if (result['type'] === 'array') result['items'] ??= structural({}, path);
  return (result['type'] ?? result[INT_OR_STRING] ?? result[KEEPS_UNKNOWN])
    ? result
    : { ...result, [KEEPS_UNKNOWN]: true, nullable: true };
}

function respelled(keyword: string, value: unknown, schema: JsonObject, path: string): JsonObject {
  switch (keyword) {
    case 'properties':
      return {
        properties: Object.fromEntries(
          Object.entries(value as JsonObject).map(([name, part]) => [
            name,
            structural(part, `${path}.${name}`),
          ]),
        ),
      };
    case 'items':
      return { items: structural(value, `${path}[]`) };
    case 'patternProperties':
      if (Object.keys(value as JsonObject).join() !== ANY_KEY)
        refuse(path, 'a Record whose keys are restricted');
      return { additionalProperties: structural((value as JsonObject)[ANY_KEY], `${path}.*`) };
    case 'additionalProperties':
      // The server drops unknown fields by itself.
      if (typeof value === 'boolean') return value ? { [KEEPS_UNKNOWN]: true } : {};
      if (Object.keys(schema['properties'] ?? {}).length > 0)
        refuse(path, 'both named fields and a schema for others');
      return { additionalProperties: structural(value, `${path}.*`) };
    case 'const':
      return choices([value], schema, path);
    case 'enum':
      return choices(value as unknown[], schema, path);
    case 'exclusiveMinimum':
    case 'exclusiveMaximum': {
      const bound = keyword.replace('exclusiveM', 'm');
      if (bound in schema) refuse(path, `both ${bound} and ${keyword}`);
      return { [bound]: value, [keyword]: true };
    }
    case 'uniqueItems':
      if (value && !SCALARS.includes(field(schema['items'], 'type')))
        refuse(path, 'uniqueItems, but for scalars');
      return value ? { 'x-kubernetes-list-type': 'set' } : {};
  }
  if (keyword === 'pattern') checkPattern(String(value), path);
  // Beside a type, these may add constraints on values, and nothing else.
  const isLogic = LOGIC.includes(keyword) && !/"type":"|"const":/.test(JSON.stringify(value));
  if (SHARED.test(keyword) || isLogic) return { [keyword]: value };
  return NOTES.includes(keyword)
    ? {}
    : refuse(path, keyword === 'allOf' ? 'an Intersect. Spread the fields into one Object' : `"${keyword}"`);
}

function choices(values: unknown[], schema: JsonObject, path: string): JsonObject {
  const [type, other] = new Set(values.map((value) => typeof value));
  if (other || type === 'object') refuse(path, 'choices of several types');
  return { type: schema['type'] ?? type, enum: values };
}

/** A CRD knows three unions: of literals, of an integer and a string, and of anything with null. */
function union({ anyOf, ...rest }: JsonObject, path: string): JsonObject {
  const flat = (member: JsonObject): JsonObject[] =>
    Object.keys(member).join() === 'anyOf' ? (member['anyOf'] as JsonObject[]).flatMap(flat) : [member];
  const all = flat({ anyOf });
  const members = all.filter(({ type }) => type !== 'null');
  const result = structural({ ...merged(members, path), ...rest }, path);
  if (members.length === all.length) return result;
  // The server holds a null to an `enum`, even one that lists it, but not to an `allOf`.
  const { enum: only, ...others } = result;
  return { ...others, nullable: true, ...(only !== undefined && { allOf: [{ enum: only }] }) };
}

function merged(members: JsonObject[], path: string): JsonObject {
  const [first, second] = members;
  if (first && !second) return first;
  const literals = members.map((member) => ('const' in member ? [member['const']] : member['enum']));
  if (first && literals.every(Array.isArray)) return { enum: [...new Set<unknown>(literals.flat())] };
  const types = members
    .map(({ type }) => String(type))
    .sort()
    .join();
  if (literals.some(Boolean)) return refuse(path, 'a Union of literals and other types');
  if (types !== 'integer,string') return refuse(path, `a Union of ${types}`);
  // No keyword applies to both.
  return { ...first, ...second, type: undefined, [INT_OR_STRING]: true };
}

function checkPattern(pattern: string, path: string): void {
  try {
    RE2JS.compile(pattern);
  } catch (error) {
    refuse(path, `this pattern, as Go reads it (${(error as Error).message})`);
  }
}

function refuse(path: string, what: string): never {
  throw new TypeError(`${path}: a CRD cannot express ${what}`);
}
