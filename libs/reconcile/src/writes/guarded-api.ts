import { isPathSegment } from '../client/call.ts';
import { Client, type WatchEvent } from '../client/client.ts';
import type { ClusterOptions } from '../client/cluster-options.ts';
import { hasCode } from '../client/errors.ts';
import { pause } from '../client/pause.ts';
import type { ReadOptions } from '../client/read.ts';
import { Pod } from '../kinds/builtin.ts';
import { field, sameJson, type JsonObject } from '../kinds/json.ts';
import { resourceOf, type Kind } from '../kinds/kind.ts';
import { isTerminating, type KubeObject, type Manifest, type Ref } from '../kinds/object.ts';
import type { Api, ApplyOptions, DeleteOptions, ListOptions, Patch, StatusOf } from './api.ts';
import { applicable, apply } from './apply.ts';
import { ConflictError, NO_STATUS, TerminalError } from './errors.ts';
import { difference, merged } from './merge-patch.ts';
import { Recent } from './recent.ts';
import { send, type Commit, type SendOptions, type Write } from './write.ts';

export interface GuardedApiOptions extends SendOptions {
  noOps: Recent;
  /** Wraps the sending of each real write. */
  around?: (commit: Commit) => Commit;
  /** The whole object or its absence, where a cache knows. */
  cached?: (kind: Kind, ref: Ref) => { object: KubeObject | undefined } | undefined;
  onRead?: (kind: Kind, ref: Ref) => void;
}

/**
 * Connects to a cluster, for scripts and tests. A reconciler is handed its own {@link Api}.
 *
 * @example
 * const claims = await connect({ context: 'staging' }).list(PersistentVolumeClaim);
 */
export function connect(options: ClusterOptions & { fieldManager?: string } = {}): Api {
  const { fieldManager = 'stowage' } = options;
  return new GuardedApi({ client: new Client(options), fieldManager, noOps: new Recent() });
}

export class GuardedApi implements Api {
  readonly #options: GuardedApiOptions;
  readonly #commit: Commit;

  constructor(options: GuardedApiOptions) {
    const commit: Commit = (write) => send(write, options);
    this.#options = options;
    this.#commit = options.around?.(commit) ?? commit;
  }

  get dryRun(): Api {
    return new GuardedApi({ ...this.#options, dryRun: true, around: undefined });
  }

  async get<T extends KubeObject>(kind: Kind<T>, { namespace, name }: Ref): Promise<T | undefined> {
    const { client, signal, limiter, onRead } = this.#options;
    if (!isPathSegment(name)) return undefined;
    onRead?.(kind, { namespace, name });
    try {
      return (await client.call({ verb: 'get', kind, namespace, name, signal, limiter })) as T;
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    const { client, signal, limiter } = this.#options;
    const objects: T[] = [];
    await client.list({ ...options, kind, signal, limiter }, (object) => objects.push(object as T));
    return objects;
  }

  async *watch<T extends KubeObject>(
    kind: Kind<T>,
    { resourceVersion, ...options }: ListOptions & { resourceVersion: string; signal: AbortSignal },
  ): AsyncGenerator<WatchEvent<T>> {
    try {
      for (;;) {
        for await (const event of this.#options.client.watch({ ...options, kind }, resourceVersion)) {
          resourceVersion = event.object.metadata.resourceVersion;
          if (event.type !== 'BOOKMARK') yield event as WatchEvent<T>;
        }
        await pause(100, options.signal);
      }
    } catch (error) {
      if (!options.signal.aborted) throw error;
    }
  }

  read(path: string, options?: ReadOptions): Promise<unknown> {
    const { client, signal, limiter } = this.#options;
    return client.read(path, { ...options, signal, limiter });
  }

  async create<T extends KubeObject>(kind: Kind<T>, manifest: Manifest<T>): Promise<T> {
    return (await this.#commit({
      action: 'create',
      kind,
      ref: manifest.metadata,
      base: undefined,
      body: manifest,
    })) as T;
  }

  async apply<T extends KubeObject>(
    kind: Kind<T>,
    manifest: Manifest<T>,
    options?: ApplyOptions<T>,
  ): Promise<T> {
    return this.applyOver(await this.current(kind, manifest.metadata), kind, manifest, options);
  }

  /** From a cache where one holds the whole object, else from the server. */
  async current<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined> {
    const cached = this.#options.cached?.(kind, ref);
    return cached ? (cached.object as T | undefined) : this.get(kind, ref);
  }

  async applyOver<T extends KubeObject>(
    base: T | undefined,
    kind: Kind<T>,
    manifest: Manifest<T>,
    options: ApplyOptions<T> = {},
  ): Promise<T> {
    const { fieldManager, noOps } = this.#options;
    const check: Commit = (write) => send(write, { ...this.#options, dryRun: true });
    const write: Write = {
      action: 'apply',
      kind,
      ref: manifest.metadata,
      base,
      body: applicable(kind, manifest),
    };
    const applier = { fieldManager, noOps, commit: this.#commit, check };
    return (await apply(write, applier, options as ApplyOptions<KubeObject>)) as T;
  }

  async patch<T extends KubeObject>(kind: Kind<T>, object: KubeObject, patch: Patch<T>): Promise<T> {
    const whole = object.kind !== undefined;
    if (whole && sameJson(merged(object, patch), object)) return object as T;
    return (await this.#commit({
      action: 'patch',
      kind,
      ref: object.metadata,
      base: object,
      body: patch,
    })) as T;
  }

  async setStatus<T extends KubeObject>(kind: Kind<T>, object: T, fields: Partial<StatusOf<T>>): Promise<T> {
    const before = (field(object, 'status') ?? {}) as JsonObject;
    const status = difference(before, { ...before, ...fields });
    if (Object.keys(status).length === 0) return object;
    if (object.kind === undefined && !('status' in object)) {
      throw new TypeError(`To set the status of a ${kind.kind}, its projection must keep "status"`);
    }
    try {
      return (await this.#commit({
        action: 'status',
        kind,
        ref: object.metadata,
        base: object,
        body: { status },
      })) as T;
    } catch (error) {
      // The server says "not found" for a missing subresource, just as for a missing object.
      const current = isNotFound(error) ? await this.get(kind, object.metadata) : undefined;
      if (current?.metadata.uid !== object.metadata.uid) throw error;
      throw new TerminalError(NO_STATUS, `The CRD ${resourceOf(kind)} has no status subresource`);
    }
  }

  async delete(kind: Kind, object: KubeObject, options: DeleteOptions = {}): Promise<void> {
    if (isTerminating(object) && options.gracePeriodSeconds === undefined) return;
    try {
      await this.#commit({
        action: 'delete',
        kind,
        ref: object.metadata,
        base: object,
        body: { ...options },
      });
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }

  async evict(pod: KubeObject, options: { gracePeriodSeconds?: number } = {}): Promise<void> {
    try {
      await this.#commit({ action: 'evict', kind: Pod, ref: pod.metadata, base: pod, body: options });
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }
}

function isNotFound(error: unknown): boolean {
  return error instanceof ConflictError && hasCode(error.cause, 404);
}
