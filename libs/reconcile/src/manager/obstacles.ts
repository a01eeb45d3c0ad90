import { describeTarget } from '../client/call.ts';
import type { Client, Obstacle } from '../client/client.ts';
import { notServed } from '../client/discovery.ts';
import { pause } from '../client/pause.ts';
import type { Log } from '../controller/log.ts';
import { Lease } from '../kinds/builtin.ts';
import { resourceOf } from '../kinds/kind.ts';
import type { Operator } from './options.ts';

const RECHECK_MS = 2000;

/**
 * The permissions and CRDs that requests have found missing. Each is checked until it is there, since the request
 * that met it may be deep in a back-off, or never come again.
 */
export class Obstacles {
  readonly #open = new Map<string, Obstacle>();
  readonly #client: Client;
  readonly #log: Log;

  constructor(client: Client, log: Log) {
    this.#client = client;
    this.#log = log;
  }

  get descriptions(): string[] {
    return [...this.#open.keys()];
  }

  add(obstacle: Obstacle): void {
    const description = describeObstacle(obstacle);
    if (!this.#open.has(description)) this.#log.error(description, { namespace: obstacle.namespace });
    this.#open.set(description, obstacle);
  }

  async run(signal: AbortSignal, onCleared: () => void): Promise<void> {
    while (!signal.aborted) {
      await pause(RECHECK_MS, signal);
      for (const [description, obstacle] of this.#open) {
        if (!(await this.#isCleared(obstacle, signal).catch(() => false))) continue;
        this.#open.delete(description);
        this.#log.info('No longer missing', { was: description });
        onCleared();
      }
    }
  }

  async #isCleared(obstacle: Obstacle, signal: AbortSignal): Promise<boolean> {
    signal.throwIfAborted();
    if (obstacle.missing === 'permission') return this.#client.allows(obstacle, signal);
    return Boolean(await this.#client.discovery.ask(obstacle.kind));
  }
}

/** Whether an administrator should mend it. An optional kind may be absent, and other namespaces are off limits. */
export function concerns(
  { controllers, namespaces = [], leaderElection }: Operator,
  obstacle: Obstacle,
): boolean {
  const { missing, kind, namespace } = obstacle;
  if (missing === 'CRD') {
    const views = controllers
      .flatMap(({ views }) => views)
      .filter(({ of }) => resourceOf(of) === resourceOf(kind));
    return views.length === 0 || views.some(({ optional }) => !optional);
  }
  if (namespaces.length === 0 || namespace === undefined || (leaderElection && kind === Lease)) return true;
  const declared = controllers.flatMap(({ access }) => access).flatMap((access) => access.namespaces ?? []);
  return [...namespaces, ...declared].includes(namespace);
}

export function describeObstacle(obstacle: Obstacle): string {
  if (obstacle.missing === 'CRD') return notServed(obstacle.kind).message;
  return `Missing permission to ${describeTarget(obstacle)}`;
}
