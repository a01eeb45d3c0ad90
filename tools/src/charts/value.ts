import { stringify } from 'yaml';

export type Schema = Record<string, unknown>;

/** One chart value. Its comment in `values.yaml`, its schema and its row in the README all come from this. */
export interface Value {
  about: string;
  default: unknown;
  schema: Schema;
}

/** Values under one key. Unless the group is `open`, other keys are refused. */
export interface Group {
  about: string;
  values: Values;
  open?: boolean;
}

export type Values = Record<string, Value | Group>;

/** `--set tag=2` gives a number where its user means text, so the templates take these for text. */
export const SCALAR: Schema = { type: ['string', 'number', 'boolean'] };

export const NAMESPACE_PATTERN = '[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?';

export function toggle(about: string, value: boolean): Value {
  return { about, default: value, schema: { type: 'boolean' } };
}

export function text(about: string, value = '', limits: Schema = {}): Value {
  return { about, default: value, schema: { type: 'string', ...limits } };
}

export function integer(about: string, value: number, minimum: number, maximum?: number): Value {
  return { about, default: value, schema: { type: 'integer', minimum, maximum } };
}

/** As the flags spell it. `range` bounds a number of seconds, by default to what Helm prints without an exponent. */
export function duration(
  about: string,
  value: string,
  range: Schema = { exclusiveMinimum: 0, maximum: 999_999 },
): Value {
  const number = '[0-9]+(\\.[0-9]+)?';
  const limits = { pattern: `^(${number}|(${number}(h|ms|m|s))+)$`, ...range };
  return { about, default: value, schema: { type: ['string', 'number'], ...limits } };
}

export function list(about: string, value: unknown[] = [], items: Schema = { type: 'object' }): Value {
  return { about, default: value, schema: { type: 'array', items } };
}

/** A piece of a Kubernetes object, which is the API server's to check. */
export function object(about: string, value: object = {}): Value {
  return { about, default: value, schema: { type: 'object' } };
}

export function labels(about: string): Value {
  return { about, default: {}, schema: { type: 'object', additionalProperties: SCALAR } };
}

export function toYaml(values: Values, indent = ''): string {
  const entries = Object.entries(values).map(([key, value]) => {
    const body =
      'values' in value
        ? `${indent}${key}:\n${toYaml(value.values, `${indent}  `)}`
        : stringify({ [key]: value.default }).replace(/^(?=.)/gm, indent);
    return `${indent}# ${value.about}\n${body}`;
  });
  return entries.join(indent ? '' : '\n');
}

export function toSchema({ about, values, open = false }: Group): Schema {
  const properties = Object.entries(values).map(([key, value]): [string, Schema] => [
    key,
    'values' in value ? toSchema(value) : { description: value.about, ...value.schema },
  ]);
  return {
    description: about,
    type: 'object',
    additionalProperties: open,
    properties: Object.fromEntries(properties),
  };
}

export function toTable(values: Values): string {
  return ['| Value | Default | Meaning |', '| - | - | - |', ...rowsOf(values, '')].join('\n');
}

function rowsOf(values: Values, prefix: string): string[] {
  return Object.entries(values).flatMap(([key, value]) => {
    if ('values' in value) return rowsOf(value.values, `${prefix}${key}.`);
    const json = JSON.stringify(value.default);
    return `| \`${prefix}${key}\` | ${json.length > 24 ? 'see `values.yaml`' : `\`${json}\``} | ${value.about} |`;
  });
}
