import { namesIn, statsOf, type Path } from '../files/path.ts';
import { TREE } from '../protocol.ts';
import { originOf, unlessChanged } from './open.ts';
import { inodeNameOf, isLarge, Records, stampOf } from './records.ts';
import { postpone, type Round } from './round.ts';

const ENTRIES_BETWEEN_PAUSES = 2000;

/** In what the old volume may differ from its copy. */
export interface Differences {
  /** With those that have turned into a folder, or out of one. */
  removed: Path[];
  /** Parents first. */
  folders: Path[];
  large: Path[];
  /** All other entries. */
  small: Path[];
  bytes: number;
  /** The inodes that are in use, changed or not. */
  inodes: Set<string>;
}

/** One walk of the tree, which opens no file. */
export async function scan(root: Path, records: Records, round: Round): Promise<Differences> {
  const found: Differences = {
    removed: [],
    folders: [TREE],
    large: [],
    small: [],
    bytes: 0,
    inodes: new Set(),
  };
  const pending = [TREE];
  let seen = 0;
  for (let folder = pending.pop(); folder !== undefined; folder = pending.pop()) {
    await round.pace();
    const origin = originOf(root, folder);
    const names = folder === TREE ? namesIn(origin) : unlessChanged(() => namesIn(origin));
    if (!names) postpone(round, origin);
    const known = records.entriesOf(folder);
    let kept = 0;

    for (const name of names ?? []) {
      if (++seen % ENTRIES_BETWEEN_PAUSES === 0) await round.pace();
      const record = known?.get(name);
      if (record !== undefined) kept++;
      const stats = unlessChanged(() => statsOf(`${origin}/${name}`));
      if (!stats) {
        postpone(round, `${origin}/${name}`);
        // Nothing vouches for it any more, nor for what is in it.
        if (record !== undefined) found.removed.push(`${folder}/${name}`);
        continue;
      }
      const inode = inodeNameOf(stats);
      if (inode) found.inodes.add(inode);
      if (stats.isDirectory()) pending.push(`${folder}/${name}`);
      if (Records.vouches(record, stampOf(stats))) continue;
      // Joined, it takes half the memory.
      const path = [folder, name].join('/');
      if (record !== undefined) {
        // The old file can come back with its folder, after the copy of its inode was dropped.
        records.set(path, undefined, records.sumOf(path));
        if (stats.isDirectory() !== (records.entriesOf(path) !== undefined)) found.removed.push(path);
      }
      (stats.isDirectory() ? found.folders : isLarge(stats) ? found.large : found.small).push(path);
      if (stats.isFile()) found.bytes += Number(stats.size);
    }

    if (known && kept < known.size) {
      const present = new Set(names);
      for (const name of known.keys()) if (!present.has(name)) found.removed.push(`${folder}/${name}`);
    }
  }
  return found;
}
