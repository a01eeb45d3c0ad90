import {
  ConflictError,
  defineController,
  hasFinalizer,
  isTerminating,
  messageOf,
  type Context,
  type Controller,
  type Gauge,
  type KubeObject,
  type OutcomeFor,
  type View,
} from '@stowage/reconcile';
import { ClientMount, type Status } from '../api.ts';
import { MAX_BACKOFF_MS, outcomeOf, toStatus } from '../status.ts';
import { retraction, whileWaiting } from './decisions/verdict.ts';
import { goalOf } from './spec/goal.ts';
import { converge } from './steps/converge.ts';
import type { Host } from './system/host.ts';
import { KeyedMutex } from './system/keyed-mutex.ts';

// Each command has a deadline of its own, which ends in a better message than the reconcile's would.
export const DEADLINE_MS = 24 * 3_600_000;

export interface MounterOptions {
  /** Absent only where the permissions for every node are printed. */
  nodeName: string | undefined;
  finalizer: string;
  allowedOptions: readonly string[];
  checkIntervalMs: number;
  host: () => Host;
}

export function mounter(here: View<ClientMount>, options: MounterOptions): Controller {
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
  let settled: readonly boolean[] = [];
  // Several entries may wait at once, and each write is based on the one before.
  const writes = new KeyedMutex();
  const write = (status: Status): Promise<void> =>
    writes.take('status', async () => {
      latest = await api.setStatus(ClientMount, latest, status);
    });
  const onWait = (message: string): Promise<void> =>
    write(whileWaiting(latest.status, goal, settled, message)).catch((error: unknown) => {
      log.warn(message, { error: messageOf(error) });
    });

  const status = await converge(
    { ...host(), name: object.metadata.name, log, onWait },
    goal,
    async (plan) => {
      ({ settled } = plan);
      const humbler = retraction(latest.status, goal, settled);
      if (!humbler) return;
      await write(humbler).catch((error: unknown) => {
        // A newer spec comes first, but a lost mount does not wait for the API server.
        if (error instanceof ConflictError) throw error;
        log.warn('Cannot withdraw "ready" before acting', { error: messageOf(error) });
      });
    },
  );
  // Another party's finalizer may keep the object in sight after ours has gone.
  if (goal.leaving && !status.error) await write(status);
  return outcomeOf(status);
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
export function isServed(object: KubeObject, { nodeName, finalizer }: MounterOptions): boolean {
  if (hasFinalizer(object, finalizer)) return true;
  const { spec } = object as ClientMount;
  return !isTerminating(object) && (!spec || spec.node === nodeName);
}
