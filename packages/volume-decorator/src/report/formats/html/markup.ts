import { printable } from '@stowage/reconcile';

/** Text that is HTML already. Only {@link html} makes it from parts, and that escapes all the others. */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Part = Markup | string | number | false | undefined | readonly Part[];

export function html(literals: TemplateStringsArray, ...parts: readonly Part[]): Markup {
  // Indentation would be most of a large page.
  return new Markup(
    literals.map((literal, i) => literal.replace(/\n\s+/g, '\n') + textOf(parts[i])).join(''),
  );
}

function textOf(part: Part): string {
  if (part === undefined || part === false) return '';
  if (part instanceof Markup) return part.text;
  if (typeof part === 'object') return part.map(textOf).join('');
  return printable(String(part)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
