import { createHash } from 'node:crypto';
import type { Mount } from '../../api.ts';
import type { Volume } from '../spec/volumes.ts';
import type { Owner } from '../spec/wanted.ts';

// These types are the stored format. Any change but a new optional field needs a new version,
// and this one must stay readable.
const VERSION = 1;

/** One mount that may exist, with all that it takes to know it and to undo it. */
export interface Held {
  mountPath: string;
  root: string;
  path: string;
  type: Mount['type'];
  options: string[];
  /** `resolved` is the source as the kernel showed it after mounting. */
  source: { lustre: string; resolved?: string } | { volume: Volume; device?: Device };
  /** To whom this mount gives its file system or device. */
  owner?: Owner;
}

/** An active volume's device node. */
export interface Device {
  /** MAJOR:MINOR. */
  number: string;
  /** The node's own file system and name, by which the mount table shows a bind of it. */
  fileSystem: string;
  name: string;
  /** Its owner before it was bound. */
  owner: Owner;
}

/** Whose record it is, and in which of the node's boots it was written. */
export interface Heading {
  node: string;
  name: string;
  boot: string;
}

type Content = Heading & { mounts: Held[] };

export function encodeRecord(heading: Heading, mounts: readonly Held[]): string {
  const content = { ...heading, mounts };
  return `${JSON.stringify({ version: VERSION, sha256: digestOf(content), content }, null, 2)}\n`;
}

/** Throws unless this is, unchanged, what was written for this object. */
export function decodeRecord(text: string, { node, name, boot }: Heading): Held[] {
  const { version, sha256, content } = JSON.parse(text.trim()) as Record<string, unknown>;
  if (version !== VERSION)
    throw new Error(`its version is ${JSON.stringify(version)}, and only ${VERSION} is known`);
  if (!content || sha256 !== digestOf(content)) throw new Error('its checksum is wrong');
  const written = content as Content;
  if (written.node !== node || written.name !== name)
    throw new Error(`it was written for ${written.node}/${written.name}`);
  return written.boot === boot ? written.mounts : written.mounts.map(withoutDevice);
}

export function volumeOf({ source }: Held): Volume | undefined {
  return 'volume' in source ? source.volume : undefined;
}

export function deviceOf({ source }: Held): Device | undefined {
  return 'volume' in source ? source.device : undefined;
}

/** Device numbers are dealt anew at each boot. */
function withoutDevice(held: Held): Held {
  const volume = volumeOf(held);
  return volume ? { ...held, source: { volume } } : held;
}

function digestOf(content: unknown): string {
  return createHash('sha256').update(JSON.stringify(content)).digest('hex');
}
