import {
  ConfigMap,
  defineController,
  defineKeyedController,
  defineService,
  indexBy,
  Node,
  ready,
  stalled,
  view,
  type Cache,
  type Controller,
} from '@stowage/reconcile';
import { ClientMount, FINALIZER, MARKER } from './api.ts';
import { parseEntries } from './entries.ts';
import { invalidSpec, MAX_BACKOFF_MS, outcomeOf, statusOf, toStatus } from './status.ts';

const Markers = view(ConfigMap, { name: MARKER, metadataOnly: true });
const Nodes = view(Node, { metadataOnly: true });

/** A Node counts too: its mounter may be there before its namespace is, and so before the marker can be. */
function isRealNode(namespace: string, cache: Cache): boolean {
  return !!(cache.get(Markers, { namespace, name: MARKER }) ?? cache.get(Nodes, { name: namespace }));
}

/** Stands in for compute nodes: every entry that makes sense is reported ready, and nothing is mounted. */
export function acknowledger(namespacePrefix: string): Controller {
  return defineController({
    for: ClientMount,
    watches: [Markers, Nodes],
    serves: ({ metadata: { namespace = '' } }, cache) =>
      namespace.startsWith(namespacePrefix) && !isRealNode(namespace, cache),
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

/** Says in the log which namespaces get no answer in spite of their names. */
function explainer(namespacePrefix: string): Controller {
  return defineKeyedController({
    name: 'real-nodes',
    keys: [
      indexBy(Markers, ({ metadata }) => metadata.namespace),
      indexBy(Nodes, ({ metadata }) => metadata.name),
    ],
    reconcile(namespace, { cache, log }) {
      if (namespace.startsWith(namespacePrefix) && isRealNode(namespace, cache))
        log.info(`Not acknowledging: there is a Node of this name, or a ConfigMap ${MARKER}`);
      return ready();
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
  controllers: ({ namespacePrefix }) => [acknowledger(namespacePrefix), explainer(namespacePrefix)],
});

/** An empty prefix is refused too: an unset variable must not make real nodes' mounts look ready. */
function parsePrefix(text: string): string {
  if (/^[a-z0-9][a-z0-9-]{0,62}$/.test(text)) return text;
  throw new RangeError("Expected the start of a namespace's name: lower-case letters, digits and hyphens.");
}
