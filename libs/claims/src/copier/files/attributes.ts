import { Failure } from '../contract.ts';
import { bytesOf, quoted, type Path } from './path.ts';
import type { Call, SystemCalls } from './system-calls.ts';

/** A file's extended attributes, ACLs among them, in the order of their names. */
export type Attributes = [name: string, value: string][];

/** The node's to set. */
const SELINUX = 'security.selinux';

/** With `follow`, a path under /proc stands for an open file, whatever has become of its name. */
export async function readAttributes(
  system: SystemCalls,
  paths: readonly Path[],
  { follow }: { follow: boolean },
): Promise<Attributes[]> {
  const lists = await system.make(paths.map((path) => [follow ? 'listxattr' : 'llistxattr', bytesOf(path)]));
  const wanted = paths.flatMap((path, file) => {
    const list = isAbsence(lists[file]) ? Buffer.alloc(0) : lists[file];
    if (!Buffer.isBuffer(list)) throw new Failure(`${String(list)}: cannot list the attributes of a file`);
    const names = list.toString('latin1').split('\0');
    return names.sort().flatMap((name) => (name && name !== SELINUX ? { file, path, name } : []));
  });

  const values = await system.make(
    wanted.map(({ path, name }): Call => [follow ? 'getxattr' : 'lgetxattr', bytesOf(path), bytesOf(name)]),
  );
  const attributes = paths.map((): Attributes => []);
  for (const [i, { file, name }] of wanted.entries()) {
    const value = values[i];
    if (Buffer.isBuffer(value)) attributes[file]?.push([name, value.toString('latin1')]);
    else if (!isAbsence(value)) throw new Failure(`${String(value)}: cannot read attribute ${quoted(name)}`);
  }
  return attributes;
}

/** A stale file is one that has been deleted since it was opened. */
function isAbsence(result: unknown): boolean {
  return result === 'ENOTSUP' || result === 'ENODATA' || result === 'ESTALE';
}

/** Those of `wanted` that are missing or have another value. */
export function lacking(wanted: Attributes, present: Attributes): Attributes {
  return wanted.filter(([name, value]) => !present.some((other) => other[0] === name && other[1] === value));
}

/** The names that must go. Some file systems give each file others of their own. */
export function surplus(wanted: Attributes, present: Attributes): string[] {
  return present
    .map(([name]) => name)
    .filter((name) => /^(user\.|system\.posix_acl_|security\.capability$)/.test(name))
    .filter((name) => !wanted.some(([other]) => other === name));
}

/** Whether a name fits any of the patterns, in which `*` and `?` mean what they do in a shell. */
export function matching(patterns: readonly string[]): (name: string) => boolean {
  const escaped = patterns.map((pattern) => pattern.replace(/[^\w*?]/g, '\\$&'));
  const expression = new RegExp(`^(${escaped.join('|').replaceAll('?', '.').replaceAll('*', '.*')})$`, 's');
  return (name) => expression.test(bytesOf(name).toString());
}
