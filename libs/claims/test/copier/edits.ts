// What a workload may do to a tree. An edit's numbers choose among the entries that are there at the time.
import fc from 'fast-check';
import * as fs from 'node:fs';
import { AT_FDCWD, type SystemCalls } from '../../src/copier/files/system-calls.ts';
import { BLOCK_BYTES } from '../../src/copier/protocol.ts';

const NAMES = ['a', 'b', 'A', '-c d\n"\\', '\xff\xfe', 'caf\xc3\xa9', 'tree'];
const SIZES = [0, 1, 4096, 5000, BLOCK_BYTES, BLOCK_BYTES + 1, 2 * BLOCK_BYTES, 4 * BLOCK_BYTES + 70];
/** The owner keeps its rights, since the tests need not run as root. */
const MODES = [0o700, 0o755, 0o2770, 0o4711, 0o1777];
/** An edit that does not fit the tree, such as a move of a folder into itself, changes nothing. */
const MISFITS = ['EEXIST', 'EINVAL', 'EISDIR', 'ENOENT', 'ENOTDIR', 'ENOTEMPTY'];

const raw = (path: string) => Buffer.from(path, 'latin1');
const pick = <T>(all: T[], n: number) => all[n % all.length]!;

interface Choice {
  /** A name in some folder, which may be taken. */
  place: Buffer;
  entry: Buffer;
  other: Buffer;
  file: Buffer;
  notFolder: Buffer;
  folder: Buffer;
  otherFolder: Buffer;
  fileOrFolder: Buffer;
  /** A free name. */
  spare: Buffer;
  n: number;
  system: SystemCalls;
}

function write(file: Buffer, offset: number, data: Buffer) {
  const descriptor = fs.openSync(file, 'r+');
  fs.writeSync(descriptor, data, 0, data.length, offset);
  fs.closeSync(descriptor);
}

function swap(one: Buffer, other: Buffer, spare: Buffer) {
  if (one.includes(other) || other.includes(one)) return;
  fs.lstatSync(other);
  fs.renameSync(one, spare);
  fs.renameSync(other, one);
  fs.renameSync(spare, other);
}

function remove(path: Buffer) {
  if (!fs.lstatSync(path).isDirectory()) return fs.unlinkSync(path);
  for (const name of fs.readdirSync(path, 'latin1')) remove(Buffer.concat([path, raw(`/${name}`)]));
  fs.rmdirSync(path);
}

const MAKE = {
  file: ({ place, n }: Choice) =>
    fs.writeFileSync(place, Buffer.alloc(pick(SIZES, n), `${n},`), { flag: 'wx' }),
  folder: ({ place }: Choice) => fs.mkdirSync(place),
  symlink: ({ place, n }: Choice) => fs.symlinkSync(raw(pick(NAMES, n)), place),
  fifo: ({ place, system }: Choice) =>
    system.make([['mknodat', AT_FDCWD, place, fs.constants.S_IFIFO | 0o600, 0]]),
  link: ({ notFolder, place }: Choice) => fs.linkSync(notFolder, place),
};

const EDITS = {
  ...MAKE,
  hiddenWrite({ file, n }: Choice) {
    // A whole second can be put back exactly, so the second such write to a file leaves its time as it was.
    write(file, (n * 7919) % (fs.lstatSync(file).size || 1), Buffer.of(n));
    fs.utimesSync(file, 1000, 1000);
  },
  write: ({ file, n }: Choice) => write(file, pick(SIZES, n), Buffer.alloc(9, n)),
  zero: ({ file, n }: Choice) => write(file, (n % 2) * BLOCK_BYTES, Buffer.alloc(BLOCK_BYTES)),
  truncate: ({ file, n }: Choice) => fs.truncateSync(file, pick(SIZES, n)),
  rename: ({ entry, place }: Choice) => fs.renameSync(entry, place),
  swap: ({ entry, other, spare }: Choice) => swap(entry, other, spare),
  swapFolders: ({ folder, otherFolder, spare }: Choice) => swap(folder, otherFolder, spare),
  remove: ({ entry }: Choice) => remove(entry),
  replace(choice: Choice) {
    remove(choice.entry);
    return pick(Object.values(MAKE), choice.n)({ ...choice, place: choice.entry });
  },
  breakLink({ file, spare }: Choice) {
    fs.copyFileSync(file, spare);
    fs.renameSync(spare, file);
  },
  chmod: ({ fileOrFolder, n }: Choice) => fs.chmodSync(fileOrFolder, pick(MODES, n)),
  chown({ entry, n }: Choice) {
    const [owner, group] = process.getuid!() === 0 ? [n % 3, n % 5] : [-1, process.getgid!()];
    fs.lchownSync(entry, owner, group);
  },
  touch: ({ entry, n }: Choice) => fs.lutimesSync(entry, n, n + 0.25),
  tag: ({ fileOrFolder, n, system }: Choice) =>
    system.make([['lsetxattr', fileOrFolder, raw(`user.${n % 2}`), Buffer.alloc(n % 5, n), n % 5, 0]]),
  untag: ({ fileOrFolder, n, system }: Choice) =>
    system.make([['lremovexattr', fileOrFolder, raw(`user.${n % 2}`)]]),
};

type Kind = keyof typeof EDITS;
export type Edit = [kind: Kind, first: number, second: number, n: number];

const number = fc.noBias(fc.nat(999));
const editOf = (kinds: string[]) =>
  fc.tuple(fc.noBias(fc.constantFrom(...(kinds as Kind[]))), number, number, number);
export const additions = editOf([
  ...Object.keys(MAKE),
  'file',
  'file',
  'folder',
  'link',
  'tag',
  'hiddenWrite',
]);
export const edits = editOf([...Object.keys(EDITS), 'hiddenWrite', 'hiddenWrite', 'rename', 'link']);

function entriesIn(folder: string): { path: string; stats: fs.Stats }[] {
  return fs
    .readdirSync(raw(folder), 'latin1')
    .sort()
    .flatMap((name) => {
      const path = `${folder}/${name}`;
      const stats = fs.lstatSync(raw(path));
      return [{ path, stats }, ...(stats.isDirectory() ? entriesIn(path) : [])];
    });
}

export async function edit(root: string, system: SystemCalls, [kind, first, second, n]: Edit) {
  const all = entriesIn(root);
  const among = (fits: (stats: fs.Stats) => boolean) =>
    all.filter(({ stats }) => fits(stats)).map(({ path }) => path);
  const [entries, files, folders] = [
    among(() => true),
    among((s) => s.isFile()),
    among((s) => s.isDirectory()),
  ];
  const choose = (paths: string[], i: number) => raw(paths.length > 0 ? pick(paths, i) : `${root}/missing`);
  try {
    await EDITS[kind]({
      place: raw(`${pick([root, ...folders], second)}/${pick(NAMES, first + n)}`),
      entry: choose(entries, first),
      other: choose(entries, second),
      file: choose(files, first),
      notFolder: choose(
        among((stats) => !stats.isDirectory()),
        first,
      ),
      folder: choose(folders, first),
      otherFolder: choose(folders, second),
      fileOrFolder: choose([root, ...files, ...folders], first),
      spare: raw(`${root}/spare`),
      n,
      system,
    });
  } catch (error) {
    if (!MISFITS.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}
