const MAX_CHARACTERS = 80;

/** A user's value, safe to put in a message. */
export function quoted(value: unknown): string {
  const json = JSON.stringify(value);
  return json.length > MAX_CHARACTERS ? `${json.slice(0, MAX_CHARACTERS)}...` : json;
}

/** The problem with an optional field that takes one of a few values. An empty value means the default. */
export function checkChoice(field: string, value: string | undefined, choices: readonly string[]): string[] {
  return !value || choices.includes(value)
    ? []
    : [`${field} must be ${choices.join(' or ')}, not ${quoted(value)}`];
}
