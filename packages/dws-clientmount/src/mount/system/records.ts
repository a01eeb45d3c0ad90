import { messageOf } from '@stowage/reconcile';
import * as fs from 'node:fs';
import { join } from 'node:path';
import type { Holding } from '../decisions/conflicts.ts';
import { decodeRecord, encodeRecord, type Heading, type Held } from '../decisions/record.ts';

// No object's name starts with a dot.
const DRAFT = '.draft';

/** A file for each object that may have mounts. All of it is synchronous, so nothing comes between a read and a write. */
export class Records {
  readonly #folder: string;
  readonly #writer: Omit<Heading, 'name'>;

  constructor(folder: string, writer: Omit<Heading, 'name'>) {
    this.#folder = folder;
    this.#writer = writer;
  }

  names(): string[] {
    return fs.readdirSync(this.#folder).filter((name) => !name.startsWith('.'));
  }

  /** Throws if the record is damaged. */
  read(name: string): Held[] {
    const file = join(this.#folder, name);
    try {
      return decodeRecord(fs.readFileSync(file, 'utf8'), { ...this.#writer, name });
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code === 'ENOENT') return [];
      const why = messageOf(cause);
      throw new Error(`The record ${file} is damaged, so its mounts are left alone: ${why}`, { cause });
    }
  }

  /** The mounts in every sound record, and the names of the others. */
  survey(): { holdings: Holding[]; damaged: string[] } {
    const damaged: string[] = [];
    const holdings = this.names().flatMap((name) => {
      try {
        return this.read(name).map((held) => ({ name, held }));
      } catch {
        damaged.push(name);
        return [];
      }
    });
    return { holdings, damaged };
  }

  put(name: string, held: Held): void {
    this.#write(name, [...this.#without(name, held), held]);
  }

  drop(name: string, held: Held): void {
    this.#write(name, this.#without(name, held));
  }

  #without(name: string, { path }: Held): Held[] {
    return this.read(name).filter((held) => held.path !== path);
  }

  #write(name: string, mounts: readonly Held[]): void {
    const [file, draft] = [join(this.#folder, name), join(this.#folder, DRAFT)];
    if (mounts.length === 0) fs.rmSync(file, { force: true });
    else {
      fs.writeFileSync(draft, encodeRecord({ ...this.#writer, name }, mounts), { mode: 0o600 });
      flush(draft);
      fs.renameSync(draft, file);
    }
    flush(this.#folder);
  }
}

function flush(path: string): void {
  const descriptor = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
