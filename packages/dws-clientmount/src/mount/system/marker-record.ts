import { readFileSync, renameSync, writeFileSync } from 'node:fs';

interface Content {
  /** Empty while there is no marker. */
  uid: string;
  /** When a marker was last found to be lost or replaced, in milliseconds since 1970. */
  lostAt: number;
}

/** Remembers the UID of the node's marker. It changes when the cluster has been lost and is being restored. */
export class MarkerRecord {
  readonly #file: string;

  constructor(file: string) {
    this.#file = file;
  }

  /** Notes the marker's present UID, or that there is none. Returns when one was last lost, or 0. */
  note(uid = ''): number {
    const known = this.#read();
    if (known.uid === uid) return known.lostAt;
    const content: Content = { uid, lostAt: known.uid ? Date.now() : known.lostAt };
    writeFileSync(`${this.#file}.draft`, JSON.stringify(content));
    renameSync(`${this.#file}.draft`, this.#file);
    return content.lostAt;
  }

  #read(): Content {
    try {
      return JSON.parse(readFileSync(this.#file, 'utf8')) as Content;
    } catch {
      return { uid: '', lostAt: 0 };
    }
  }
}
