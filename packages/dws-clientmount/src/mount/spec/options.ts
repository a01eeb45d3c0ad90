import type { Mount } from '../../api.ts';

const MAX_BYTES = 1024;
const OPTION = /^\w[\w.-]*(=[\w.:/@+-]+)?$/;

/** None of these names another device or path, or changes another mount. */
const ALLOWED = [
  ...['defaults', 'ro', 'rw', 'nosuid', 'nodev', 'noexec', 'sync', 'async', 'dirsync', '_netdev'],
  ...['noatime', 'nodiratime', 'relatime', 'strictatime', 'lazytime', 'acl', 'noacl', 'discard', 'nodiscard'],
  // xfs
  ...['nouuid', 'inode64', 'largeio', 'allocsize', 'logbufs', 'logbsize'],
  // Lustre
  ...['flock', 'localflock', 'noflock', 'user_xattr', 'nouser_xattr', 'lazystatfs', 'nolazystatfs'],
];

export function splitOptions(text: string): string[] {
  if (Buffer.byteLength(text) > MAX_BYTES) throw new RangeError(`is longer than ${MAX_BYTES} bytes`);
  const options = text
    .split(',')
    .map((option) => option.trim())
    .filter(Boolean);
  const malformed = options.find((option) => !OPTION.test(option));
  if (malformed) throw new RangeError(`holds "${malformed}", which is neither NAME nor NAME=VALUE`);
  return options;
}

/** The options to mount with. An allowed `NAME` admits any value, and an allowed `NAME=VALUE` only that one. */
export function parseOptions({ options: text, type }: Mount, alsoAllowed: readonly string[]): string[] {
  const implied = type === 'none' ? ['bind'] : [];
  const options = splitOptions(text).filter((option) => !implied.includes(option));
  const allowed = new Set([...ALLOWED, ...alsoAllowed]);
  const refused = options.find((option) => !allowed.has(option) && !allowed.has(option.replace(/=.*/, '')));
  if (refused) throw new RangeError(`holds "${refused}", which this node does not allow (--allow-option)`);
  if (type === 'none' && isReadOnly(options))
    throw new RangeError('holds "ro", which would not stop writes to a raw device');
  return [...implied, ...options];
}

export function isReadOnly(options: readonly string[]): boolean {
  return options.lastIndexOf('ro') > options.lastIndexOf('rw');
}
