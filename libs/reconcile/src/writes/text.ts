/** The text with control and direction-changing characters escaped, so that it is safe for a terminal. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Another program's or a user's words, short and safe for a terminal. */
export function quoted(words: string): string {
  return `"${clipped(printable(words), 300)}"`;
}

/** Indented JSON that is safe for a terminal. JSON itself leaves some of the characters bare that one obeys. */
export function printableJson(value: object): string {
  // Only strings can hold them, and there `printable` writes JSON's own escapes.
  return JSON.stringify(value, undefined, 2).replace(/[^\n -~]+/g, printable);
}

/** The first few names and a count of the rest, as in `a, b, c and 7 more`. */
export function someOf(names: readonly string[], most = 5): string {
  const rest = names.length - most;
  return names.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** At most this many bytes of UTF-8, cut between characters. */
export function clipped(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const ellipsis = '...';
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes - ellipsis.length));
  return text.slice(0, read) + ellipsis;
}
