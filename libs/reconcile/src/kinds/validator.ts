import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { RE2JS } from 're2js';
import type { TObject } from 'typebox';

const MAX_PROBLEMS = 10;

// Schemas carry Kubernetes' own keywords and formats, which are the server's to enforce.
const ajv = new Ajv({
  allErrors: true,
  strict: false,
  validateFormats: false,
  meta: false,
  validateSchema: false,
  code: { regExp: Object.assign(goPattern, { code: '' }) },
});

/** Kubernetes' patterns are Go's. Ajv tells two apart by their text. */
function goPattern(pattern: string): { test: (text: string) => boolean; toString: () => string } {
  const compiled = RE2JS.compile(pattern);
  return { test: (text) => compiled.test(text), toString: () => pattern };
}

/** Checks all but `status`: that is a controller's own output, which it must be free to mend. */
export function validator(schema: TObject): (object: object) => string[] {
  let validate: ValidateFunction | undefined;
  return (object) => {
    validate ??= ajv.compile({
      ...schema,
      properties: { ...schema.properties, status: true },
      required: (schema.required as string[] | undefined)?.filter((name) => name !== 'status') ?? [],
    });
    return validate(object) ? [] : (validate.errors ?? []).slice(0, MAX_PROBLEMS).map(explain);
  };
}

function explain({ instancePath, keyword, params, message = 'is invalid' }: ErrorObject): string {
  const path = instancePath.split('/').slice(1);
  if (keyword === 'required') return `${fieldPath([...path, String(params['missingProperty'])])} is required`;
  if (keyword === 'enum')
    return `${fieldPath(path)} must be one of ${JSON.stringify(params['allowedValues'])}`;
  return `${fieldPath(path)} ${message}`;
}

function fieldPath(pointer: string[]): string {
  return pointer
    .map((step) =>
      /^\d+$/.test(step) ? `[${step}]` : `.${step.replaceAll('~1', '/').replaceAll('~0', '~')}`,
    )
    .join('')
    .slice(1);
}
