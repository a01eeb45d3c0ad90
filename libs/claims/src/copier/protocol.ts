import type { Socket } from 'node:net';
import type { SecureContextOptions } from 'node:tls';
import { deserialize, serialize } from 'node:v8';
import type { Entry } from './files/entry.ts';
import type { Path } from './files/path.ts';

/** The staging folder's copy of the volume. */
export const TREE = 'tree';
/** Beside it: one file for each inode that is large or has several names. The tree has hard links to them. */
export const INODES = 'inodes';

/** A file is compared and sent in parts of this size. */
export const BLOCK_BYTES = 256 * 1024;

/** What the sender asks of the receiver, which reads each back. Paths are within the staging folder. */
export type Change =
  /** Starts a round, within which nothing changes an entry once it is `set`. */
  | { type: 'round' }
  | { type: 'remove' | 'mkdir'; path: Path }
  /** A number stands for as many zeros. A `dense` file has no holes, and so gets none. */
  | { type: 'write'; path: Path; offset: number; data: Buffer | number; dense?: boolean }
  /** Makes the entry if it is missing, and gives it all but its content. A folder must then hold this many `names`. */
  | { type: 'set'; path: Path; entry: Entry; names?: number }
  | { type: 'link'; path: Path; inode: Path }
  /** The size of a block volume. */
  | { type: 'fit'; bytes: number }
  | { type: 'sync' }
  /** After the last round. */
  | { type: 'publish' };

/** `applied` answers each list of changes. */
export type Reply = { type: 'applied' | 'lastRound' } | { type: 'failed'; message: string; exitCode: number };

/** With this one suite there are no certificates: each side proves that it has the move's key. */
export const TLS: SecureContextOptions = { ciphers: 'PSK-AES256-GCM-SHA384', maxVersion: 'TLSv1.2' };

const HEADER_BYTES = 4;

export function send(socket: Socket, message: Change[] | Reply): void {
  const body = serialize(message);
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(body.length);
  socket.cork();
  socket.write(header);
  socket.write(body);
  socket.uncork();
}

/** Ends with the connection, however that ends. */
export async function* messagesFrom<Message>(socket: Socket): AsyncGenerator<Message> {
  socket.setNoDelay().setKeepAlive(true, 10_000);
  let chunks: Buffer[] = [];
  let [present, needed] = [0, HEADER_BYTES];
  try {
    for await (const chunk of socket as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      present += chunk.length;
      while (present >= needed) {
        const all = Buffer.concat(chunks);
        const end = HEADER_BYTES + all.readUInt32BE();
        const isWhole = all.length >= end;
        if (isWhole) yield deserialize(all.subarray(HEADER_BYTES, end)) as Message;
        chunks = [all.subarray(isWhole ? end : 0)];
        [present, needed] = isWhole ? [all.length - end, HEADER_BYTES] : [all.length, end];
      }
    }
  } catch (error) {
    if (error !== socket.errored) throw error;
  }
}
