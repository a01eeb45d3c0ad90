// The sender's and the receiver's work on files, joined without a network.
import { setTimeout as sleep } from 'node:timers/promises';
import { matching } from '../../src/copier/files/attributes.ts';
import type { SystemCalls } from '../../src/copier/files/system-calls.ts';
import type { Change } from '../../src/copier/protocol.ts';
import { Entries } from '../../src/copier/receiver/entries.ts';
import { Staging } from '../../src/copier/receiver/staging.ts';
import type { Round } from '../../src/copier/sender/round.ts';
import { Stamps } from '../../src/copier/sender/stamps.ts';
import { Tree } from '../../src/copier/sender/tree.ts';
import { STAGING, type Volumes } from './volumes.ts';

/** Longer than a tick of the kernel's slowest clock. */
const QUIET_MS = 12;

/** For `pace` to throw. */
export class Cut extends Error {}

interface Options {
  drop?: string[];
  /** Only a mapping needs the real one, which also waits for the writes of other tests. */
  sync?: (folder: string) => Promise<void>;
  /** The receiver's, if they differ from the sender's. */
  calls?: SystemCalls;
}

export class Copy {
  readonly tree: Tree;
  readonly staging: Staging;
  /** A round that is cut short leaves its changes in one batch with the next round's. */
  readonly #batch: Change[] = [];

  constructor(
    volumes: Volumes,
    system: SystemCalls,
    { drop = [], sync = async () => {}, calls = system }: Options = {},
  ) {
    this.staging = new Staging(volumes.new, STAGING, new Entries(calls, matching(drop)));
    this.tree = new Tree(volumes.old, new Stamps(volumes.old, { quietMs: QUIET_MS, sync }), system);
  }

  /** Lets all changes so far grow old enough for their stamps to count. */
  async rest() {
    await sleep(QUIET_MS + 3);
  }

  /** Resolves to the number of files that the round has read, and of bytes that it has sent. */
  async round({ last = false, pace = async () => {} } = {}) {
    const progress: Round['progress'] = {
      phase: 'scanning',
      files: 0,
      totalFiles: 0,
      bytes: 0,
      totalBytes: 0,
    };
    if (!last) await this.tree.prepare();
    await this.tree.copy({ last, progress, pace, push: (change) => this.#batch.push(change) });
    const changes = this.#batch.splice(0);
    await this.staging.apply(last ? [...changes, { type: 'publish' }] : changes);
    const sizes = changes.map((each) =>
      each.type === 'write' && typeof each.data !== 'number' ? each.data.length : 0,
    );
    return { read: progress.files, sent: sizes.reduce((a, b) => a + b, 0) };
  }

  finish() {
    return this.round({ last: true });
  }
}
