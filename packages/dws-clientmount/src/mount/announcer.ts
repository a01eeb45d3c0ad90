import {
  can,
  ConfigMap,
  defineKeyedController,
  hasCode,
  indexBy,
  ready,
  view,
  waiting,
  type Controller,
  type View,
} from '@stowage/reconcile';
import { MARKER, type ClientMount } from '../api.ts';
import { MAX_BACKOFF_MS } from '../status.ts';
import type { Host } from './system/host.ts';

const data = { about: 'A real mounter serves this namespace, so nothing in it is merely acknowledged.' };

/** Keeps the marker in the node's namespace. It stays when the mounter stops, since jobs must then wait. */
export function announcer(here: View<ClientMount>, host: () => Host): Controller {
  const place = { name: MARKER, namespaces: here.namespaces };
  return defineKeyedController({
    name: 'clientmount-announcer',
    // The first object shows that a missing namespace has been made.
    keys: [indexBy(here, ({ metadata }) => metadata.namespace)],
    triggers: [(wake) => here.namespaces?.forEach((namespace) => wake(namespace, 'start'))],
    watches: [view(ConfigMap, place)],
    access: [can(ConfigMap, ['create', 'patch'], place)],
    maxBackoffMs: MAX_BACKOFF_MS,
    async reconcile(namespace, { api }) {
      try {
        const { metadata } = await api.apply(ConfigMap, { metadata: { namespace, name: MARKER }, data });
        host().marker.note(metadata.uid);
        return ready();
      } catch (error) {
        if (!hasCode(error, 404)) throw error;
        return waiting('NamespaceMissing', `Namespace ${namespace} does not exist`, { afterMs: 5000 });
      }
    },
  });
}
