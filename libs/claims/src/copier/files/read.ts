import { readSync } from 'node:fs';

/** Fills the buffer from an offset on, unless the file ends first. Returns the part that it has filled. */
export function readAt(descriptor: number, buffer: Buffer, offset: number): Buffer {
  let length = 0;
  while (length < buffer.length) {
    const count = readSync(descriptor, buffer, length, buffer.length - length, offset + length);
    if (count === 0) break;
    length += count;
  }
  return buffer.subarray(0, length);
}
