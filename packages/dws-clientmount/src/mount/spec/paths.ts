const PATH_BYTES = 4095;
const NAME_BYTES = 255;

/** A folder that targets may lie below: as the administrator spelled it, and with its symlinks resolved. */
export interface Root {
  given: string;
  real: string;
}

/** A place below a root, spelled as the kernel's mount table spells it. */
export interface Target {
  root: string;
  path: string;
}

/** The one spelling of an absolute path. `..` is refused, since its meaning depends on symlinks. */
export function normalPath(text: string): string {
  if (Buffer.byteLength(text) > PATH_BYTES) throw new RangeError(`is longer than ${PATH_BYTES} bytes`);
  if (!text.startsWith('/')) throw new RangeError('must be an absolute path');
  if (/\p{Cc}/u.test(text)) throw new RangeError('must not hold control characters');
  const names = namesIn(text);
  if (names.includes('..')) throw new RangeError('must not hold ".."');
  if (names.some((name) => Buffer.byteLength(name) > NAME_BYTES))
    throw new RangeError(`holds a name longer than ${NAME_BYTES} bytes`);
  return `/${names.join('/')}`;
}

export function namesIn(path: string): string[] {
  return path.split('/').filter((name) => name !== '' && name !== '.');
}

export function confine(text: string, roots: readonly Root[]): Target {
  const path = normalPath(text);
  const [deepest] = roots
    .flatMap(({ given, real }) => [given, real].map((prefix) => ({ prefix, root: real })))
    .filter(({ prefix }) => isBelow(path, prefix))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  if (!deepest)
    throw new RangeError(`must lie below a mount root (${roots.map(({ given }) => given).join(', ')})`);

  const target = { root: deepest.root, path: deepest.root + path.slice(deepest.prefix.length) };
  if (roots.some(({ given, real }) => isAtOrBelow(given, path) || isAtOrBelow(real, target.path)))
    throw new RangeError('would cover a mount root');
  return target;
}

export function isBelow(path: string, folder: string): boolean {
  return path !== folder && path.startsWith(folder === '/' ? folder : `${folder}/`);
}

export function isAtOrBelow(path: string, folder: string): boolean {
  return path === folder || isBelow(path, folder);
}

export function overlap(a: string, b: string): boolean {
  return isAtOrBelow(a, b) || isAtOrBelow(b, a);
}
