import { statfsSync, statSync, type BigIntStats } from 'node:fs';
import { syncFileSystem } from '../files/sync.ts';
import { stampOf } from './records.ts';

/** ext4, XFS and btrfs. Others may cache times, or miss writes through a mapping. */
const SHOW_CHANGES = [0xef53, 0x58465342, 0x9123683e];

/** A write sets ctime when it begins, by a coarse clock. One that began this long ago is taken to have ended. */
const QUIET_MS = 5000;

/** Decides which stamps prove, for as long as they stay the same, that a file is as we have read it. */
export class Stamps {
  readonly showChanges: boolean;
  readonly #sync: () => Promise<void>;
  readonly #device: bigint;
  readonly #quietMs: number;
  #provenBeforeNs = 0n;

  constructor(root: string, { quietMs = QUIET_MS, sync = syncFileSystem } = {}) {
    this.showChanges = SHOW_CHANGES.includes(statfsSync(root).type);
    this.#sync = () => sync(root);
    this.#device = statSync(root, { bigint: true }).dev;
    this.#quietMs = quietMs;
  }

  /** A write through a mapping moves ctime only if it finds its page clean, so this cleans all pages. */
  async flush(): Promise<void> {
    if (!this.showChanges) return;
    const now = Date.now();
    await this.#sync();
    this.#provenBeforeNs = BigInt(now - this.#quietMs) * 1_000_000n;
  }

  /** The file's stamp, unless a write could have slipped in under it. */
  proofOf(stats: BigIntStats): string | undefined {
    return stats.dev === this.#device && stats.ctimeNs < this.#provenBeforeNs ? stampOf(stats) : undefined;
  }
}
