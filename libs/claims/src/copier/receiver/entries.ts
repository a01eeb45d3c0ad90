import { chmodSync, closeSync, constants, lchownSync, openSync, symlinkSync, truncateSync } from 'node:fs';
import { Failure } from '../contract.ts';
import { lacking, readAttributes, surplus, type Attributes } from '../files/attributes.ts';
import { differenceOf, entryOf, timespecOf, type Entry } from '../files/entry.ts';
import { bytesOf, nativeOf, quoted, statsOf, type Path } from '../files/path.ts';
import { AT_FDCWD, AT_SYMLINK_NOFOLLOW, type Call, type SystemCalls } from '../files/system-calls.ts';

const { S_IFLNK, S_IFMT, S_IFREG } = constants;

/** An entry as the new volume should have it. */
export interface Wanted {
  path: Path;
  entry: Entry;
}

/** Gives entries of the new volume all but their content, and reads that back. */
export class Entries {
  readonly #system: SystemCalls;
  readonly #mayDrop: (attribute: string) => boolean;

  constructor(system: SystemCalls, mayDrop: (attribute: string) => boolean) {
    this.#system = system;
    this.#mayDrop = mayDrop;
  }

  /** Makes the entry if it is missing, and sets its size, owner and mode. */
  async begin({ path, entry }: Wanted): Promise<void> {
    let stats = statsOf(path);
    if (!stats) {
      await this.#create({ path, entry });
      stats = statsOf(path);
    }
    const native = nativeOf(path);
    if (stats?.isFile() && Number(stats.size) !== entry.size) truncateSync(native, entry.size);
    // A new owner clears the setuid bit and capabilities, so it comes first.
    if (Number(stats?.uid) !== entry.owner || Number(stats?.gid) !== entry.group)
      lchownSync(native, entry.owner, entry.group);
    if (!stats?.isSymbolicLink()) chmodSync(native, entry.mode & 0o7777);
  }

  /** Sets times and extended attributes, and throws unless all is then as wanted. */
  async finish(all: readonly Wanted[]): Promise<void> {
    const paths = all.map(({ path }) => path);
    const read = (): Promise<Attributes[]> => readAttributes(this.#system, paths, { follow: false });
    const before = await read();
    const corrections = all.flatMap((wanted, i) => attributeCalls(wanted, before[i] ?? []));
    // Whether a call that fails matters is for the comparison to say.
    await this.#system.make([...corrections, ...all.map(timesCall)]);
    const after = corrections.length > 0 ? await read() : before;

    const lost = all.flatMap(({ entry }, i) =>
      lacking(entry.attributes, after[i] ?? []).map(([name]) => name),
    );
    const names = [...new Set(lost)].filter((name) => !this.#mayDrop(name));
    if (names.length > 0)
      throw new Failure(
        `the new volume would lose extended attributes. To move without them, pass --drop-attributes=${bytesOf(names.join()).toString()}`,
      );
    for (const [i, { path, entry }] of all.entries()) {
      const stats = statsOf(path);
      const difference = stats ? differenceOf(entry, entryOf(path, stats, [])) : 'name';
      const acl = surplus(entry.attributes, after[i] ?? []).find((name) => !name.startsWith('user.'));
      if (difference ?? acl)
        throw new Failure(`the copy differs in the ${difference ?? acl} of ${quoted(path)}`);
    }
  }

  async #create({ path, entry: { mode, device, target } }: Wanted): Promise<void> {
    const type = mode & S_IFMT;
    if (type === S_IFREG) closeSync(openSync(bytesOf(path), 'wx', 0o600));
    else if (type === S_IFLNK) symlinkSync(bytesOf(target), bytesOf(path));
    else {
      const [result] = await this.#system.make([['mknodat', AT_FDCWD, bytesOf(path), type, device]]);
      if (typeof result === 'string') throw new Failure(`${result}: cannot make ${quoted(path)}`);
    }
  }
}

function attributeCalls({ path, entry }: Wanted, present: Attributes): Call[] {
  return [
    ...surplus(entry.attributes, present).map((name): Call => ['lremovexattr', bytesOf(path), bytesOf(name)]),
    ...lacking(entry.attributes, present).map(([name, value]): Call => [
      'lsetxattr',
      bytesOf(path),
      bytesOf(name),
      bytesOf(value),
      value.length,
      0,
    ]),
  ];
}

function timesCall({ path, entry }: Wanted): Call {
  const times = BigInt64Array.of(...timespecOf(entry.accessed), ...timespecOf(entry.modified));
  return ['utimensat', AT_FDCWD, bytesOf(path), Buffer.from(times.buffer), AT_SYMLINK_NOFOLLOW];
}
