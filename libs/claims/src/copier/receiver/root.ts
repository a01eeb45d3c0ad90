// The new volume's root, which may hold a driver's folders, or be shared with others.
import { renameSync, rmdirSync, unlinkSync } from 'node:fs';
import { EXIT, Failure } from '../contract.ts';
import { bytesOf, namesIn, quoted, statsOf, type Path } from '../files/path.ts';

const SNAPSHOTS = '.snapshot';

/** Folders alone hold no data, and drivers make some. Snapshots that appear in mid-copy are of our own files. */
export function requireEmpty(root: Path, staging: Path): void {
  const ours = statsOf(`${root}/${staging}`) ? [staging, SNAPSHOTS] : [];
  const pending = namesIn(root).filter((name) => !ours.includes(name));
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    if (!statsOf(`${root}/${path}`)?.isDirectory())
      throw new Failure(`the new volume is not empty: it holds ${bytesOf(path).toString()}`, EXIT.notEmpty);
    for (const name of namesIn(`${root}/${path}`)) if (name !== staging) pending.push(`${path}/${name}`);
  }
}

/** Throws if the copy in `tree` could not be moved up into the root. */
export function requireRoom(root: Path, tree: Path): void {
  const clash = namesIn(root).find((name) => !isVacant(`${root}/${name}`) && !isVacant(`${tree}/${name}`));
  if (clash)
    throw new Failure(
      `both volumes have a folder ${quoted(clash)} that is not empty. If it shows snapshots, hide it on the old volume`,
    );
}

/** Where the driver has a folder of the same name, the empty one gives way. */
export function moveUp(root: Path, tree: Path): void {
  removeIfEmpty(`${root}/lost+found`);
  for (const name of namesIn(root))
    if (statsOf(`${tree}/${name}`) && !removeIfEmpty(`${root}/${name}`) && !removeIfEmpty(`${tree}/${name}`))
      throw new Failure(`the new volume has a folder ${quoted(name)} of its own`);
  for (const name of namesIn(tree)) {
    const before = statsOf(`${tree}/${name}`);
    renameSync(bytesOf(`${tree}/${name}`), bytesOf(`${root}/${name}`));
    // A folder gets another parent, which some file systems take for a change.
    if (before?.isDirectory() && statsOf(`${root}/${name}`)?.mtimeNs !== before.mtimeNs)
      throw new Failure(`the copy differs in the time of ${quoted(name)}`);
  }
}

/** Follows no link. Node's own cannot be relied on for names that are not UTF-8. */
export function erase(path: Path): void {
  const stats = statsOf(path);
  if (stats?.isDirectory()) {
    for (const name of namesIn(path)) erase(`${path}/${name}`);
    rmdirSync(bytesOf(path));
  } else if (stats) unlinkSync(bytesOf(path));
}

function isVacant(path: Path): boolean {
  const stats = statsOf(path);
  return !stats || (stats.isDirectory() && namesIn(path).length === 0);
}

function removeIfEmpty(path: Path): boolean {
  try {
    rmdirSync(bytesOf(path));
    return true;
  } catch {
    return false;
  }
}
