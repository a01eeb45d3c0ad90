import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Writes out all dirty pages of the file system that holds this folder. */
export async function syncFileSystem(folder: string): Promise<void> {
  await promisify(execFile)('sync', ['--file-system', folder]);
}
