import type { Mount } from '../../api.ts';
import { parseEntries } from '../../entries.ts';
import { parseFileSystemName, parseMgsAddresses } from './lustre.ts';
import { parseOptions } from './options.ts';
import { confine, isBelow, type Root, type Target } from './paths.ts';
import { parseVolumes, type Candidates, type Labels } from './volumes.ts';

const MAX_ENTRIES = 256;

/** What the node's administrator lets a spec ask for. */
export interface Policy {
  roots: readonly Root[];
  allowedOptions: readonly string[];
}

export interface Owner {
  uid: number;
  gid: number;
}

/** An entry whose every value has been checked, and can be a command's argument. */
export interface Wanted extends Target {
  /** As the spec spells it. */
  mountPath: string;
  type: Mount['type'];
  options: string[];
  source: { lustre: string } | { candidates: Candidates };
  owner?: Owner;
}

export interface Invalid {
  mountPath: string;
  problem: string;
}

export type Entry = Wanted | Invalid;

export function isWanted(entry: Entry): entry is Wanted {
  return !('problem' in entry);
}

/** Judges each entry alone, and then by its neighbours. */
export function parseMounts(mounts: readonly Mount[], labels: Labels, policy: Policy): Entry[] {
  const entries = parseEntries(mounts).map((entry, i): Entry => {
    const { mountPath } = entry.mount;
    if (i >= MAX_ENTRIES) return { mountPath, problem: `spec.mounts has more than ${MAX_ENTRIES} entries` };
    if (!entry.valid) return { mountPath, problem: entry.problem };
    try {
      return parseMount(entry.mount, labels, policy);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      return { mountPath, problem: `spec.mounts[${i}].${error.message}` };
    }
  });
  const wanted = entries.filter(isWanted);
  return entries.map((entry, i) => {
    const clash = isWanted(entry) && clashOf(entry, wanted);
    return clash ? { mountPath: entry.mountPath, problem: `spec.mounts[${i}].mountPath ${clash}` } : entry;
  });
}

function parseMount(mount: Mount, labels: Labels, { roots, allowedOptions }: Policy): Wanted {
  const { mountPath, type, userID: uid = 0, groupID: gid = 0 } = mount;
  const targetType = type === 'none' ? 'file' : 'directory';
  if (mount.targetType !== targetType)
    throw new RangeError(`targetType must be ${targetType} when type is ${type}`);
  return {
    mountPath,
    ...field('mountPath', () => confine(mountPath, roots)),
    type,
    options: field('options', () => parseOptions(mount, allowedOptions)),
    source: parseSource(mount, labels),
    owner: mount.setPermissions ? { uid, gid } : undefined,
  };
}

function parseSource({ type, device }: Mount, labels: Labels): Wanted['source'] {
  if (device.type === (type === 'lustre' ? 'lvm' : 'lustre'))
    throw new RangeError(`device.type cannot be ${device.type} when type is ${type}`);
  if (type !== 'lustre') return { candidates: field('device', () => parseVolumes(device, labels)) };

  const { lustre } = device;
  if (!lustre) throw new RangeError('device.lustre is required when type is lustre');
  const nids = field('device.lustre.mgsAddresses', () => parseMgsAddresses(lustre.mgsAddresses));
  const name = field('device.lustre.fileSystemName', () => parseFileSystemName(lustre.fileSystemName));
  return { lustre: `${nids}:/${name}` };
}

function clashOf(entry: Wanted, all: readonly Wanted[]): string | undefined {
  if (all.find(({ path }) => path === entry.path) !== entry) return "is an earlier entry's path too";
  const above = all.filter(({ path }) => isBelow(entry.path, path));
  if (above.some(({ type }) => type === 'none')) return 'lies below a raw device';
  if (above.some(({ owner }) => owner && (owner.uid !== 0 || owner.gid !== 0)))
    return 'lies in a mount that is given to a user, who could replace it with a symlink';
  return undefined;
}

/** Puts the field's name before a parser's message. */
function field<T>(name: string, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw error instanceof RangeError ? new RangeError(`${name} ${error.message}`) : error;
  }
}
