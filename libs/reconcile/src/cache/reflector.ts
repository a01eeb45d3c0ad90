import type { Client, Query } from '../client/client.ts';
import { hasCode, NotServedError } from '../client/errors.ts';
import { backoff, jitter, pause } from '../client/pause.ts';
import { keyOf, type KubeObject } from '../kinds/object.ts';
import type { Replica } from './replica.ts';

const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 10_000;
const HEALTHY_WATCH_MS = 1000;

export interface ReflectorOptions {
  client: Client;
  query: Query & { signal: AbortSignal };
  replica: Replica;
  keep: (object: KubeObject) => KubeObject | undefined;
  optional: boolean;
  watchMs: number | undefined;
  /** The replica is whole. A kind that is not served counts as empty, if it is optional. */
  onListed: (served: boolean) => void;
  onError: (error: unknown) => void;
  /** Resolves once an optional kind is worth asking for again. */
  whenDefined: () => Promise<void>;
}

/**
 * Keeps a replica current until the signal aborts.
 *
 * A watch resumes only if the server itself ended or throttled it. Any other failure starts a new list: while
 * contact was lost etcd may have been restored, and a watch from a version of the old history stays silent.
 */
export async function reflect(options: ReflectorOptions): Promise<void> {
  const { client, query, replica, keep } = options;
  const stopped = (): boolean => query.signal.aborted;
  let version: string | undefined;
  let failures = 0;

  while (!stopped()) {
    let watchBegan = Infinity;
    try {
      version ??= await list(options);
      watchBegan = performance.now();
      for await (const { type, object } of client.watch(query, version, options.watchMs)) {
        version = object.metadata.resourceVersion;
        if (type !== 'BOOKMARK') {
          replica.see(keyOf(object.metadata), {
            version,
            object: type === 'DELETED' ? undefined : keep(object),
          });
        }
        replica.advance(version);
      }
    } catch (error) {
      if (stopped()) return;
      if (!hasCode(error, 429)) version = undefined;
      if (error instanceof NotServedError && options.optional) await awaitKind(options);
      else if (!hasCode(error, 410)) options.onError(error);
    }
    failures = performance.now() - watchBegan >= HEALTHY_WATCH_MS ? 0 : failures + 1;
    if (failures > 0) await pause(jitter(backoff(failures, FIRST_RETRY_MS, MAX_RETRY_MS)), query.signal);
  }
}

async function list({ client, query, replica, keep, onListed }: ReflectorOptions): Promise<string> {
  const objects = new Map<string, KubeObject>();
  replica.beginList();
  const version = await client.list(query, (object) => {
    const kept = keep(object);
    if (kept) objects.set(keyOf(object.metadata), kept);
  });
  replica.endList(objects, version);
  onListed(true);
  return version;
}

async function awaitKind({ replica, onListed, whenDefined }: ReflectorOptions): Promise<void> {
  replica.beginList();
  replica.endList(new Map(), '0');
  onListed(false);
  await whenDefined();
}
