import { randomFillSync } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';

export interface Volume {
  /** Of 4 KiB each, as `small/FOLDER/NUMBER`. */
  smallFiles: number;
  /** Of 64 MiB each, as `large/NUMBER`. */
  largeFiles: number;
  size: string;
  /** Whether the first release and rsync run too. */
  isContested: boolean;
}

export const VOLUMES = {
  mixed: { smallFiles: 50_000, largeFiles: 16, size: '2Gi', isContested: true },
  // Ten times the bytes.
  large: { smallFiles: 50_000, largeFiles: 188, size: '14Gi', isContested: true },
  million: { smallFiles: 1_000_000, largeFiles: 0, size: '8Gi', isContested: false },
} satisfies Record<string, Volume>;

export const FILES_PER_FOLDER = 1000;
export const PAGE_BYTES = 4096;
export const LARGE_BYTES = 64 * 2 ** 20;

/** Writes the volume's files, with random bytes. */
export function fill(root: string, { smallFiles, largeFiles }: Volume): void {
  const page = Buffer.alloc(PAGE_BYTES);
  for (let i = 0; i < smallFiles; i++) {
    const folder = `${root}/small/${Math.floor(i / FILES_PER_FOLDER)}`;
    if (i % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(`${folder}/${i}`, randomFillSync(page));
  }
  const large = Buffer.alloc(LARGE_BYTES);
  mkdirSync(`${root}/large`);
  for (let i = 0; i < largeFiles; i++) writeFileSync(`${root}/large/${i}`, randomFillSync(large));
}
