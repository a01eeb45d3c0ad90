import { isAtOrBelow } from '../spec/paths.ts';

/** A line of /proc/self/mountinfo. */
export interface KernelMount {
  id: string;
  parentId: string;
  /** The file system's device number, as MAJOR:MINOR. */
  device: string;
  /** The part of the file system that is mounted. */
  root: string;
  path: string;
  readOnly: boolean;
  type: string;
  source: string;
}

export type MountTable = readonly KernelMount[];

const LINE = /^(\d+) (\d+) (\d+:\d+) ([^ ]+) ([^ ]+) (r[ow])[^ ]*(?: [^ ]+)*? - ([^ ]+) ([^ ]*) (r[ow])?/;

/** Throws on a line that it cannot read, since a mount that is passed over would count as unmounted. */
export function parseMountTable(text: string): MountTable {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const fields = LINE.exec(line);
      if (!fields) throw new Error(`Cannot read this line of the mount table: ${line}`);
      const at = (i: number): string => unescaped(fields[i] ?? '');
      return {
        id: at(1),
        parentId: at(2),
        device: at(3),
        root: at(4),
        path: at(5),
        readOnly: at(6) === 'ro' || at(9) === 'ro',
        type: at(7),
        source: at(8),
      };
    });
}

/** The mount in which a path ends. The table's order does not tell, so this descends as the kernel does. */
export function mountHolding(table: MountTable, path: string): KernelMount | undefined {
  let rest = table.filter((mount) => isAtOrBelow(path, mount.path));
  let reached: KernelMount | undefined;
  for (;;) {
    const next = rest
      .filter(({ parentId }) => !reached || parentId === reached.id)
      .filter((mount) => !rest.some((other) => other !== mount && other.id === mount.parentId))
      .sort((a, b) => a.path.length - b.path.length)[0];
    if (!next) return reached;
    reached = next;
    rest = rest.filter((mount) => mount !== next);
  }
}

function unescaped(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
}
