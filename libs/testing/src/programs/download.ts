import { messageOf } from '@stowage/reconcile';
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ETCD_DOWNLOAD_VERSION, KUBERNETES_VERSION, PROGRAMS, type Installation } from './catalogue.ts';
import { execute } from './execute.ts';

const PROGRESS_EVERY_BYTES = 25 * 2 ** 20;

/** From the Kubernetes and etcd projects' own releases, checked against the checksums that they publish. */
export async function installByDownload({ prefix, env, progress }: Installation): Promise<void> {
  if (process.platform !== 'linux') throw new Error('Kubernetes publishes its servers for Linux only');
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  const kubernetes = `${env['STOWAGE_KUBERNETES_MIRROR'] ?? 'https://dl.k8s.io/release'}/v${KUBERNETES_VERSION}`;
  const etcd = `${env['STOWAGE_ETCD_MIRROR'] ?? 'https://github.com/etcd-io/etcd/releases/download'}/v${ETCD_DOWNLOAD_VERSION}`;
  const bin = join(prefix, 'bin');
  await mkdir(bin, { recursive: true });

  for (const program of PROGRAMS.filter((name) => name !== 'etcd')) {
    const url = `${kubernetes}/bin/linux/${arch}/${program}`;
    await download(url, `${url}.sha256`, join(bin, program), progress);
  }

  const release = `etcd-v${ETCD_DOWNLOAD_VERSION}-linux-${arch}`;
  const archive = join(prefix, `${release}.tar.gz`);
  await download(`${etcd}/${release}.tar.gz`, `${etcd}/SHA256SUMS`, archive, progress);
  await execute('tar', [
    '-xzf',
    archive,
    '-C',
    bin,
    '--no-same-owner',
    '--strip-components=1',
    `${release}/etcd`,
  ]);
  await rm(archive);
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
