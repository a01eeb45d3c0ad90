import { fstatSync, writeSync } from 'node:fs';
import { readAt } from '../files/read.ts';
import { BLOCK_BYTES, type Change } from '../protocol.ts';

const PAGE_BYTES = 4096;
const ZEROS = Buffer.alloc(BLOCK_BYTES);
const scratch = Buffer.alloc(BLOCK_BYTES);

/** Writes only the pages that differ, so that holes stay holes. Returns whether the file then reads as it should. */
export function writePages(
  descriptor: number,
  { offset, data: content, dense }: Change & { type: 'write' },
): boolean {
  const data = typeof content === 'number' ? ZEROS.subarray(0, content) : content;
  // A file gets its size last, which adds zeros.
  const read = (): Buffer => {
    const found = scratch.subarray(0, data.length);
    return found.fill(0, readAt(descriptor, found, offset).length);
  };
  const filledFrom = dense ? fstatSync(descriptor).size - offset : Infinity;
  const present = read();
  if (data.length <= filledFrom && present.equals(data)) return true;

  const differs = (start: number): boolean => {
    const end = Math.min(start + PAGE_BYTES, data.length);
    return start < end && (end > filledFrom || data.compare(present, start, end, start, end) !== 0);
  };
  for (let start = 0; start < data.length; start += PAGE_BYTES) {
    let end = start;
    while (differs(end)) end = Math.min(end + PAGE_BYTES, data.length);
    while (start < end) start += writeSync(descriptor, data, start, end - start, offset + start);
  }
  return read().equals(data);
}
