import { defineController, defineService, ready, stalled, type Controller } from '@stowage/reconcile';
import { ClientMount, FINALIZER } from './api.ts';
import { parseEntries } from './entries.ts';
import { invalidSpec, MAX_BACKOFF_MS, outcomeOf, statusOf, toStatus } from './status.ts';

/** Stands in for compute nodes: every entry that makes sense is reported ready, and nothing is mounted. */
export function acknowledger(namespacePrefix: string): Controller {
  return defineController({
    for: ClientMount,
    serves: ({ metadata }) => metadata.namespace?.startsWith(namespacePrefix) ?? false,
    finalizer: { name: FINALIZER, cleanup: () => ready() },
    maxBackoffMs: MAX_BACKOFF_MS,
    toStatus,
    reconcile({ spec }) {
      if (!spec) return stalled('Invalid', 'spec is required');
      const status = statusOf(
        spec.desiredState,
        parseEntries(spec.mounts).map((entry) => (entry.valid ? 'reached' : invalidSpec(entry.problem))),
      );
      return outcomeOf(status);
    },
  });
}

export const acknowledge = defineService({
  description: 'report ClientMounts as ready without mounting anything, for test clusters',
  flags: {
    namespacePrefix: {
      description: 'serve the namespaces whose names start with this',
      placeholder: 'prefix',
      default: 'compute',
      parse: parsePrefix,
    },
  },
  controllers: ({ namespacePrefix }) => [acknowledger(namespacePrefix)],
});

/** An empty prefix is refused too: an unset variable must not make real nodes' mounts look ready. */
function parsePrefix(text: string): string {
  if (/^[a-z0-9][a-z0-9-]{0,62}$/.test(text)) return text;
  throw new RangeError("Expected the start of a namespace's name: lower-case letters, digits and hyphens.");
}
