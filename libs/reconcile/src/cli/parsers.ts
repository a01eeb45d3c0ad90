import { isNamespaceName } from '../kinds/names.ts';
import type { Ref } from '../kinds/object.ts';

/** A flag's `parse` for the name of a namespace. */
export function namespaceName(text: string): string {
  const name = text.trim();
  if (!isNamespaceName(name)) throw new RangeError('Expected the name of a namespace.');
  return name;
}

/** A flag's `parse` for `NAMESPACE/NAME`. */
export function objectRef(text: string): Required<Ref> {
  const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(text.trim()) ?? [];
  if (!namespace || !name) throw new RangeError('Expected NAMESPACE/NAME.');
  return { namespace, name };
}

/** A flag's `parse` that takes one of these words, in any case. */
export function oneOf<const Choice extends string>(choices: readonly Choice[]): (text: string) => Choice {
  return (text) => {
    const chosen = choices.find((candidate) => candidate.toLowerCase() === text.toLowerCase());
    if (!chosen) throw new RangeError(`Expected one of ${choices.join(', ')}.`);
    return chosen;
  };
}
