import {
  can,
  ConfigMap,
  defineKeyedController,
  indexBy,
  ready,
  waiting,
  type Controller,
  type KubeObject,
  type View,
} from '@stowage/reconcile';
import { ClientMount, MARKER } from '../api.ts';
import { MAX_BACKOFF_MS, outcomeOf } from '../status.ts';
import { DEADLINE_MS, isServed, type MounterOptions } from './mounter.ts';
import { GONE } from './spec/goal.ts';
import { converge } from './steps/converge.ts';

/** How long a restore may take to bring an object back. */
const RESTORE_MS = 3_600_000;

/** Unmounts what is recorded for an object that went without waiting for us. */
export function sweeper(here: View<ClientMount>, options: MounterOptions): Controller {
  const { host, nodeName: namespace } = options;
  const isLookedAfter = (object: KubeObject | undefined): boolean => !!object && isServed(object, options);
  return defineKeyedController({
    name: 'clientmount-sweeper',
    keys: [indexBy(here, ({ metadata }) => metadata.name)],
    triggers: [
      (wake) => {
        for (const name of host().records.names()) wake(name, 'recorded');
      },
    ],
    access: [can(ConfigMap, ['get'], { name: MARKER, namespaces: here.namespaces })],
    maxBackoffMs: MAX_BACKOFF_MS,
    deadlineMs: DEADLINE_MS,
    async reconcile(name, { cache, api, log }) {
      if (isLookedAfter(cache.get(here, { namespace, name }))) return ready();
      return host().objects.take(name, async () => {
        if (!host().records.names().includes(name)) return ready();
        // The cache lags, and may never show an object that comes and goes.
        if (isLookedAfter(await api.get(ClientMount, { namespace, name })))
          return ready({ afterMs: MAX_BACKOFF_MS });
        const marker = await api.get(ConfigMap, { namespace, name: MARKER });
        const afterMs = host().marker.note(marker?.metadata.uid) + RESTORE_MS - Date.now();
        if (afterMs > 0) {
          log.info('Keeping the mounts of a missing object, as the cluster may be in a restore', { afterMs });
          return waiting('Restoring', `The ConfigMap ${MARKER} was lost too`, { afterMs });
        }
        return outcomeOf(await converge({ ...host(), name, log }, GONE));
      });
    },
  });
}
