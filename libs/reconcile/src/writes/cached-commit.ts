import type { Informers } from '../cache/informers.ts';
import type { Confirmation } from '../cache/replica.ts';
import { isTerminating, type KubeObject } from '../kinds/object.ts';
import type { Commit, Write } from './write.ts';

/** Commits so that the caches hold a write's result by the time that it resolves. */
export function throughCaches(commit: Commit, informers: Informers, author: unknown): Commit {
  return async (write) => {
    const end = informers.beginWrite(write.kind, write.ref);
    let confirmation: Confirmation | undefined;
    try {
      const reply = await commit(write);
      const base = write.base?.metadata.resourceVersion;
      const version = reply?.metadata.resourceVersion ?? base ?? '';
      confirmation = { version, base, author, object: reply && !isGone(write, reply) ? reply : undefined };
      return reply;
    } finally {
      end(confirmation);
    }
  };
}

/** The server answers with the object also when a deletion, or the removal of its last finalizer, ended it. */
function isGone({ action }: Write, reply: KubeObject): boolean {
  if (!isTerminating(reply)) return action === 'delete';
  const { finalizers = [], deletionGracePeriodSeconds } = reply.metadata;
  return finalizers.length === 0 && deletionGracePeriodSeconds === 0;
}
