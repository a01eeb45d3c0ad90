import { closeSync, constants, linkSync, mkdirSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { asFailure, EXIT, Failure } from '../contract.ts';
import type { Entry } from '../files/entry.ts';
import { bytesOf, namesIn, nativeOf, pathOf, quoted, statsOf, type Path } from '../files/path.ts';
import { syncFileSystem } from '../files/sync.ts';
import { INODES, TREE, type Change } from '../protocol.ts';
import type { Entries, Wanted } from './entries.ts';
import { writePages } from './pages.ts';
import { erase, moveUp, requireEmpty, requireRoom } from './root.ts';
import type { Target } from './target.ts';

const { O_CREAT, O_NOFOLLOW, O_RDWR } = constants;

/** A folder on the new volume that is named for the move. The copy is made in it, and moved up once it is exact. */
export class Staging implements Target {
  readonly #volume: string;
  readonly #root: Path;
  readonly #name: Path;
  readonly #entries: Entries;
  #rootEntry: Entry | undefined;
  /** Files in the root may be ours from here on. */
  #isMovingUp = false;

  constructor(volume: string, name: string, entries: Entries) {
    if (/^\.{0,2}$|\//.test(name))
      throw new Failure(`${JSON.stringify(name)} is no name for a staging folder`);
    this.#volume = volume;
    this.#root = pathOf(volume);
    this.#name = pathOf(name);
    this.#entries = entries;
    this.startOver();
  }

  startOver(): void {
    requireEmpty(this.#root, this.#name);
    erase(this.#at(''));
    for (const folder of ['', TREE, INODES]) mkdirSync(bytesOf(this.#at(folder)), 0o700);
    this.#tryHardLink();
  }

  async apply(changes: readonly Change[]): Promise<void> {
    const begun: Wanted[] = [];
    for (const change of changes) {
      if (change.type === 'set') begun.push(await this.#begin(change));
      else if (change.type === 'write') this.#write(change);
      else if (change.type === 'link') this.#link(change.inode, change.path);
      else if (change.type === 'mkdir') mkdirSync(bytesOf(this.#at(change.path)), 0o700);
      else if (change.type === 'remove') erase(this.#at(change.path));
      else if (change.type === 'round') await this.#entries.finish(begun.splice(0));
      else {
        await this.#entries.finish(begun.splice(0));
        requireRoom(this.#root, this.#at(TREE));
        if (change.type === 'publish') await this.#publish();
        await syncFileSystem(this.#volume);
      }
    }
    await this.#entries.finish(begun);
    if (!this.#isMovingUp) requireRoom(this.#root, this.#at(TREE));
  }

  giveUp(): void {
    try {
      if (!this.#isMovingUp) requireEmpty(this.#root, this.#name);
    } finally {
      erase(this.#at(''));
    }
  }

  #at(path: Path): Path {
    return `${this.#root}/${this.#name}${path && '/'}${path}`;
  }

  async #begin({ path, entry, names }: Change & { type: 'set' }): Promise<Wanted> {
    const wanted = { path: this.#at(path), entry };
    if (path === TREE) this.#rootEntry = entry;
    await this.#entries.begin(wanted);
    // A volume that ignores case, say, would take two names for one.
    if (names !== undefined && namesIn(wanted.path).length !== names)
      throw new Failure(`the copy differs in the names in ${quoted(wanted.path)}`);
    return wanted;
  }

  #write(change: Change & { type: 'write' }): void {
    const { path } = change;
    const descriptor = openSync(nativeOf(this.#at(path)), O_RDWR | O_CREAT | O_NOFOLLOW, 0o600);
    try {
      if (!writePages(descriptor, change))
        throw new Failure(`the copy differs in the content of ${quoted(this.#at(path))}`);
    } finally {
      closeSync(descriptor);
    }
  }

  #link(inode: Path, path: Path): void {
    const [from, to] = [this.#at(inode), this.#at(path)];
    const isLinked = (): boolean => statsOf(to)?.ino === statsOf(from)?.ino;
    if (isLinked()) return;
    if (statsOf(to)) unlinkSync(bytesOf(to));
    linkSync(bytesOf(from), bytesOf(to));
    if (!isLinked()) throw new Failure(`the copy differs in the hard link ${quoted(to)}`);
  }

  #tryHardLink(): void {
    const [first, second] = [`${INODES}/first`, `${INODES}/second`];
    writeFileSync(bytesOf(this.#at(first)), '');
    try {
      this.#link(first, second);
    } catch (error) {
      erase(this.#at(''));
      throw new Failure(`the new volume has no hard links: ${asFailure(error).message}`, EXIT.unsuitable);
    }
  }

  async #publish(): Promise<void> {
    if (!this.#rootEntry) throw new Failure('no round has ended');
    requireEmpty(this.#root, this.#name);
    this.#isMovingUp = true;
    moveUp(this.#root, this.#at(TREE));
    erase(this.#at(''));
    const root = { path: this.#root, entry: this.#rootEntry };
    await this.#entries.begin(root);
    await this.#entries.finish([root]);
  }
}
