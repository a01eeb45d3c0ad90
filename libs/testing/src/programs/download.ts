import { messageOf } from '@stowage/reconcile';
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { execute } from './execute.ts';
import type { Installation } from './toolset.ts';

const PROGRESS_EVERY_BYTES = 25 * 2 ** 20;

/** From the projects' own releases, checked against the checksums that they publish. */
export async function installByDownload({ toolset, prefix, env, progress }: Installation): Promise<void> {
  const platform = { os: process.platform, arch: process.arch === 'x64' ? 'amd64' : process.arch, env };
  const [bin, scratch] = [join(prefix, 'bin'), join(prefix, 'scratch')];
  for (const folder of [bin, scratch]) await mkdir(folder, { recursive: true });

  for (const { url, checksums, program, member } of toolset.downloads(platform)) {
    const file = join(scratch, basename(url));
    await download(url, checksums, file, progress);
    if (member) await execute('tar', ['-xzf', file, '-C', scratch, '--no-same-owner', member]);
    await rename(member ? join(scratch, member) : file, join(bin, program));
  }
  await rm(scratch, { recursive: true });
}

async function download(
  url: string,
  checksumsUrl: string,
  path: string,
  progress: Installation['progress'],
): Promise<void> {
  progress(`Downloading ${url}`);
  const expected = checksumIn(await (await get(checksumsUrl)).text(), basename(url));
  const hash = createHash('sha256');
  let bytes = 0;
  await pipeline(
    ((await get(url)).body ?? []) as AsyncIterable<Uint8Array>,
    async function* (chunks: AsyncIterable<Uint8Array>) {
      for await (const chunk of chunks) {
        hash.update(chunk);
        bytes += chunk.length;
        if (bytes % PROGRESS_EVERY_BYTES < chunk.length) progress(`  ${Math.floor(bytes / 2 ** 20)} MiB`);
        yield chunk;
      }
    },
    createWriteStream(path, { mode: 0o755 }),
  );
  if (hash.digest('hex') !== expected)
    throw new Error(`${url} does not match its checksum in ${checksumsUrl}`);
}

/** The file holds one bare checksum, or lines of a checksum and a name. */
function checksumIn(text: string, name: string): string | undefined {
  const lines = text
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+\*?/));
  return lines.find(([, file = name]) => file === name)?.[0];
}

async function get(url: string): Promise<Response> {
  const response = await fetch(url).catch((error: unknown) => {
    throw new Error(`${url}: ${messageOf((error as Error).cause ?? error)}`);
  });
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  return response;
}
