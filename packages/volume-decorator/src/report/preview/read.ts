import { documentsIn, messageOf, UsageError } from '@stowage/reconcile';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { manifestsIn, type Manifest } from './manifests.ts';

const MAX_MIB = 16;

/** The manifests that bear on storage, from files, folders or `-`, as `kubectl apply -f` takes them. */
export async function readManifests(paths: readonly string[], namespace: string): Promise<Manifest[]> {
  const files: { file: string; documents: unknown[] }[] = [];
  for (const path of paths) {
    for (const file of await naming(path, () => filesAt(path)))
      files.push({ file, documents: await naming(file, async () => [...documentsIn(await bytesOf(file))]) });
  }
  // A failed command at the other end of a pipe must not pass the check.
  if (files.every(({ documents }) => documents.every((document) => document === null)))
    throw new UsageError(`There is no manifest in ${paths.join(', ')}`);
  const read = files.map(({ file, documents }) => naming(file, () => manifestsIn(documents, namespace)));
  return (await Promise.all(read)).flat();
}

async function filesAt(path: string): Promise<string[]> {
  if (path === '-' || !(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /\.(json|ya?ml)$/i.test(name)).sort();
  if (names.length === 0) throw new Error('it has no .yaml, .yml or .json file');
  return names.map((name) => join(path, name));
}

async function bytesOf(file: string): Promise<Buffer> {
  const end = MAX_MIB * 2 ** 20;
  const bytes = await buffer(createReadStream(file, { end, fd: file === '-' ? 0 : undefined }));
  if (bytes.length > end) throw new Error(`it is larger than ${MAX_MIB} MiB`);
  return bytes;
}

async function naming<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw new UsageError(`Cannot read ${path === '-' ? 'standard input' : path}: ${messageOf(cause)}`, {
      cause,
    });
  }
}
