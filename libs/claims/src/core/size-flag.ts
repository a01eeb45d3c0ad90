import type { Flag } from '@stowage/reconcile';
import { bytesOf, isLarger, sizeProblem } from './quantity.ts';

export function sizeFlag(description: string): Flag<string | undefined> {
  return {
    description,
    placeholder: 'size',
    default: undefined,
    parse: (text) => {
      const problem = sizeProblem(text);
      if (problem) throw new RangeError(`The size ${problem}.`);
      if (isLarger('1Mi', text))
        throw new RangeError(`The size is ${String(bytesOf(text))} bytes. Add a unit, as in 500Mi or 500Gi.`);
      return text.trim();
    },
  };
}
