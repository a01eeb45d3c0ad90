import { setMaxListeners } from 'node:events';
import { Registry } from 'prom-client';
import { Informers } from '../cache/informers.ts';
import type { Client } from '../client/client.ts';
import { hasCode, messageOf, NotServedError } from '../client/errors.ts';
import { InFlight } from '../client/in-flight.ts';
import { registerGauge } from '../controller/gauges.ts';
import { ControllerMetrics } from '../controller/metrics.ts';
import type { Shared } from '../controller/reconciliation.ts';
import { Runner } from '../controller/runner.ts';
import { resourceOf } from '../kinds/kind.ts';
import { Recent } from '../writes/recent.ts';
import { DEFAULT_CONCURRENCY, type ManagerOptions } from './options.ts';

export interface Assembly {
  informers: Informers;
  runners: Runner[];
  registry: Registry;
}

/** Wires controllers to shared caches. Nothing runs yet. */
export function assemble(
  options: ManagerOptions,
  parts: Omit<Shared, 'informers' | 'noOps' | 'inFlight' | 'fieldManager'>,
): Assembly {
  const {
    name: fieldManager,
    controllers,
    namespaces = [],
    concurrency = DEFAULT_CONCURRENCY,
    watchMs,
  } = options;
  const { client, log, signal } = parts;
  setMaxListeners(0, signal);
  const informers = new Informers({
    ...{ client, fieldManager, namespaces, watchMs },
    onError: (error, view, key) => {
      // These are obstacles, which are logged once and not at each retry.
      const known = error instanceof NotServedError || hasCode(error, 403);
      const message = key === undefined ? 'Cannot watch; will list again' : 'Cannot cache an object';
      log[known ? 'debug' : 'warn'](message, { resource: resourceOf(view.of), key, error: messageOf(error) });
    },
  });
  const registry = new Registry();
  const metrics = new ControllerMetrics(registry);
  const shared: Shared = { ...parts, informers, fieldManager, noOps: new Recent(), inFlight: new InFlight() };
  const runners = controllers.map((controller) => new Runner(controller, shared, concurrency, metrics));
  for (const [i, { gauges }] of controllers.entries())
    for (const gauge of gauges) registerGauge(registry, gauge, () => runners[i]?.cache);
  return { informers, runners, registry };
}

/** Fails at once, and in one line, where the address or the credentials are wrong. */
export async function checkConnection({ transport }: Client, signal?: AbortSignal): Promise<void> {
  const { options, missingUser, server } = transport.endpoint;
  try {
    const timeoutMs = options.requestTimeout === undefined ? 10_000 : undefined;
    await transport.json({ method: 'GET', path: '/api', timeoutMs, signal });
  } catch (cause) {
    if (signal?.aborted || messageOf(cause).startsWith('Cannot ')) throw cause;
    const refused = hasCode(cause, 401) || hasCode(cause, 403);
    const problem = refused ? 'refused the credentials' : 'does not answer as a Kubernetes API server';
    const hints = [
      missingUser && `. The kubeconfig has no user named "${missingUser}"`,
      server.protocol === 'http:' && '. None are sent over plain HTTP',
    ];
    const hint = (refused && hints.find(Boolean)) || '';
    throw new Error(`${transport.server} ${problem}: ${messageOf(cause)}${hint}`, { cause });
  }
}
