import { createHash } from 'node:crypto';
import type { Path } from '../files/path.ts';
import { readAt } from '../files/read.ts';
import { BLOCK_BYTES } from '../protocol.ts';
import type { Round } from './round.ts';

declare const WebAssembly: { Memory: new (size: { initial: number }) => { buffer: ArrayBuffer } };

const CHUNK_BYTES = 4 * BLOCK_BYTES;
const ZEROS = Buffer.alloc(BLOCK_BYTES);
// Direct reads need a buffer that starts on a page, as only this one is sure to.
const chunk = Buffer.from(new WebAssembly.Memory({ initial: CHUNK_BYTES / 65_536 }).buffer);

/** What each block of the copy holds: its SHA-256 sum, or its length if it is all zeros. */
export type Sums = (string | number)[];

/** Reads a file or a device, and sends the blocks whose sums have changed. Resolves to the length that it found. */
export async function copyBlocks(
  round: Round,
  { descriptor, size }: { descriptor: number; size: number },
  { path, sums, dense }: { path: Path; sums: Sums; dense?: boolean },
): Promise<number> {
  let offset = 0;
  while (offset < size) {
    await round.pace();
    const read = readAt(descriptor, chunk.subarray(0, size - offset), offset);
    for (let start = 0; start < read.length; start += BLOCK_BYTES) {
      const block = read.subarray(start, start + BLOCK_BYTES);
      const isEmpty = block.equals(ZEROS.subarray(0, block.length));
      const sum = isEmpty ? block.length : createHash('sha256').update(block).digest('binary');
      if (sums[offset / BLOCK_BYTES] !== sum)
        round.push({ type: 'write', path, offset, data: isEmpty ? block.length : Buffer.from(block), dense });
      sums[offset / BLOCK_BYTES] = sum;
      offset += block.length;
    }
    round.progress.bytes += read.length;
    if (read.length < CHUNK_BYTES) break;
  }
  sums.length = Math.ceil(offset / BLOCK_BYTES);
  return offset;
}
