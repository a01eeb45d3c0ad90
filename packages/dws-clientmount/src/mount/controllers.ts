import {
  ConflictError,
  defineController,
  defineKeyedController,
  hasFinalizer,
  indexBy,
  isTerminating,
  messageOf,
  ready,
  view,
  type Context,
  type Controller,
  type Gauge,
  type KubeObject,
  type OutcomeFor,
  type View,
} from '@stowage/reconcile';
import { ClientMount, type Status } from '../api.ts';
import { MAX_BACKOFF_MS, outcomeOf, toStatus } from '../status.ts';
import { retraction } from './decisions/verdict.ts';
import { goalOf, GONE } from './spec/goal.ts';
import { converge } from './steps/converge.ts';
import type { Host } from './system/host.ts';

// Each command has a deadline of its own, which ends in a better message than the pass's would.
const DEADLINE_MS = 24 * 3_600_000;

interface MounterOptions {
  /** Absent only where the permissions for every node are printed. */
  nodeName: string | undefined;
  finalizer: string;
  allowedOptions: readonly string[];
  checkIntervalMs: number;
  host: () => Host;
}

export function mounterControllers(options: MounterOptions): Controller[] {
  const { nodeName } = options;
  const here = view(ClientMount, { namespaces: nodeName === undefined ? undefined : [nodeName] });
  return [mounter(here, options), sweeper(here, options)];
}

function mounter(here: View<ClientMount>, options: MounterOptions): Controller {
  const reconcile = (object: KubeObject, context: Context): Promise<OutcomeFor<ClientMount>> =>
    options.host().objects.take(object.metadata.name, () => serve(object, context, options));
  return defineController({
    for: here,
    serves: (object) => isServed(object, options),
    finalizer: { name: options.finalizer, cleanup: reconcile },
    resyncMs: options.checkIntervalMs,
    maxBackoffMs: MAX_BACKOFF_MS,
    deadlineMs: DEADLINE_MS,
    gauges: [damagedRecords(options.host)],
    toStatus,
    reconcile,
  });
}

async function serve(
  object: KubeObject,
  { api, log }: Context,
  { host, nodeName = '', allowedOptions }: MounterOptions,
): Promise<OutcomeFor<ClientMount>> {
  const goal = goalOf(object, nodeName, { roots: host().roots, allowedOptions });
  let latest = object as ClientMount;
  const write = async (status: Status): Promise<void> => {
    latest = await api.setStatus(ClientMount, latest, status);
  };

  const status = await converge({ ...host(), name: object.metadata.name, log }, goal, async ({ settled }) => {
    const humbler = retraction(latest.status, goal, settled);
    if (!humbler) return;
    await write(humbler).catch((error: unknown) => {
      // A newer spec comes first, but a lost mount does not wait for the API server.
      if (error instanceof ConflictError) throw error;
      log.warn('Cannot withdraw "ready" before acting', { error: messageOf(error) });
    });
  });
  // Another party's finalizer may keep the object in sight after ours has gone.
  if (goal.leaving && !status.error) await write(status);
  return outcomeOf(status);
}

/** Unmounts what is recorded for an object that went without waiting for us. */
function sweeper(here: View<ClientMount>, options: MounterOptions): Controller {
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
    maxBackoffMs: MAX_BACKOFF_MS,
    deadlineMs: DEADLINE_MS,
    async reconcile(name, { cache, api, log }) {
      if (isLookedAfter(cache.get(here, { namespace, name }))) return ready();
      return host().objects.take(name, async () => {
        if (!host().records.names().includes(name)) return ready();
        // The cache lags, and may never show an object that comes and goes.
        if (isLookedAfter(await api.get(ClientMount, { namespace, name })))
          return ready({ afterMs: MAX_BACKOFF_MS });
        return outcomeOf(await converge({ ...host(), name, log }, GONE));
      });
    },
  });
}

/** A damaged record may have no object left on which to report it. */
function damagedRecords(host: () => Host): Gauge {
  return {
    name: 'stowage_clientmount_damaged_records',
    help: 'Records that cannot be read, and whose mounts are left alone',
    labels: [],
    collect: () => [{ labels: [], value: host().records.survey().damaged.length }],
  };
}

/** An object that has our finalizer is ours until we let it go, whatever has become of its spec. */
function isServed(object: KubeObject, { nodeName, finalizer }: MounterOptions): boolean {
  if (hasFinalizer(object, finalizer)) return true;
  const { spec } = object as ClientMount;
  return !isTerminating(object) && (!spec || spec.node === nodeName);
}
