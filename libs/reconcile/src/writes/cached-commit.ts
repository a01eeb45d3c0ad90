import type { Informers } from '../cache/informers.ts';
import type { Confirmation } from '../cache/replica.ts';
import { isGone, type Commit } from './write.ts';

/** Commits so that the caches hold a write's result by the time that it resolves. */
export function throughCaches(commit: Commit, informers: Informers, author: unknown): Commit {
  return async (write) => {
    // Its answer says nothing of the pod.
    if (write.action === 'evict') return commit(write);
    const end = informers.beginWrite(write.kind, write.ref);
    let confirmation: Confirmation | undefined;
    try {
      const reply = await commit(write);
      const base = write.base?.metadata.resourceVersion;
      const version = reply?.metadata.resourceVersion ?? base ?? '';
      confirmation = { version, base, author, object: isGone(write, reply) ? undefined : reply };
      return reply;
    } finally {
      end(confirmation);
    }
  };
}
