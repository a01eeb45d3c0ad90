import { field } from '../kinds/json.ts';
import { apiVersionOf, type Kind } from '../kinds/kind.ts';
import type { KubeObject } from '../kinds/object.ts';
import { selectionQuery, type Selection } from '../kinds/selector.ts';
import { METHODS, pathOf, type Call, type Target, type Verb } from './call.ts';
import type { ClusterOptions } from './cluster-options.ts';
import { Discovery, notServed } from './discovery.ts';
import { ApiError, hasCode, NotServedError } from './errors.ts';
import { findEndpoint } from './kubeconfig.ts';
import { linesOf } from './lines.ts';
import { jitter, unlessAborted } from './pause.ts';
import { Peers, type ReadOptions } from './read.ts';
import { Transport, type HttpRequest } from './transport.ts';

const PAGE_SIZE = '500';
const WATCH_MS = 50_000;
/** etcd's largest object by default, 1.5 MiB, is at most 9 MiB as JSON. */
const MAX_EVENT = 32 * 2 ** 20;

/** A request that cannot succeed until an administrator grants a permission or installs a CRD. */
export interface Obstacle extends Target {
  missing: 'permission' | 'CRD';
}

export interface Query extends Selection, Pick<Call, 'kind' | 'namespace' | 'signal' | 'limiter'> {
  metadataOnly?: boolean;
  cached?: boolean;
}

/** One change of an object, as a watch reports it. A bookmark's object has only a `resourceVersion`. */
export interface WatchEvent<T extends KubeObject = KubeObject> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

interface Page {
  metadata: { resourceVersion: string; continue?: string };
  items: KubeObject[] | null;
}

/** Speaks of kinds and objects, where the transport speaks of paths. */
export class Client {
  readonly transport: Transport;
  readonly discovery: Discovery;
  /** The namespace of the pod, or of the kubeconfig's context. */
  readonly namespace: string | undefined;
  onObstacle: (obstacle: Obstacle) => void = () => undefined;
  readonly #peers: Peers;

  constructor(options: ClusterOptions) {
    const endpoint = findEndpoint(options);
    this.namespace = endpoint.namespace;
    this.transport = new Transport(endpoint);
    this.discovery = new Discovery(this.transport);
    this.#peers = new Peers(endpoint);
  }

  async read(
    path: string,
    { from, ...limits }: ReadOptions & Pick<Call, 'signal' | 'limiter'>,
  ): Promise<unknown> {
    const transport = from ? this.#peers.transportTo(from) : this.transport;
    return transport.json({ ...limits, method: 'GET', path, origin: from?.origin, alias: from?.alias });
  }

  /** Asks the authorizer. The server answers a review and stores nothing. */
  async allows({ verb, kind, subresource, namespace, name }: Target, signal?: AbortSignal): Promise<boolean> {
    const resourceAttributes = {
      verb,
      group: kind.group,
      resource: kind.plural,
      subresource,
      namespace,
      name,
    };
    const review = await this.transport.json({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
      body: { spec: { resourceAttributes } },
      signal,
    });
    return field(field(review, 'status'), 'allowed') === true;
  }

  /** The `apiVersion` under which the cluster serves the kind. */
  async apiVersionOf(kind: Kind): Promise<string> {
    return apiVersionOf(kind, await this.discovery.versionOf(kind));
  }

  call(call: Call): Promise<unknown> {
    return this.#send(call, (request) => this.transport.json(request));
  }

  /** A list, page by page. Resolves to the version from which to watch. */
  async list(query: Query, onItem: (object: KubeObject) => void): Promise<string> {
    let next: string | undefined;
    for (;;) {
      const page = (await this.call({
        ...query,
        verb: 'list',
        query: {
          ...selectionQuery(query),
          limit: PAGE_SIZE,
          continue: next,
          resourceVersion: query.cached && !next ? '0' : undefined,
        },
        accept: query.metadataOnly ? metadataAs('PartialObjectMetadataList') : undefined,
      })) as Page;
      const apiVersion = await this.apiVersionOf(query.kind);
      for (const item of page.items ?? []) {
        // The items of a built-in kind come without these.
        item.apiVersion ??= apiVersion;
        item.kind ??= query.kind.kind;
        onItem(item);
      }
      next = page.metadata.continue;
      if (!next) return page.metadata.resourceVersion;
    }
  }

  /**
   * The changes after a version, until the server ends the watch. Silence proves nothing, so the server is
   * asked to end it within `lastsMs`, and a watch that outlives that by a tenth fails as dead.
   */
  async *watch(query: Query, resourceVersion: string, lastsMs = WATCH_MS): AsyncGenerator<WatchEvent> {
    const timeoutSeconds = String(Math.ceil(jitter(lastsMs) / 1000));
    const call: Call = {
      ...query,
      verb: 'watch',
      query: {
        ...selectionQuery(query),
        watch: 'true',
        allowWatchBookmarks: 'true',
        resourceVersion,
        timeoutSeconds,
      },
      accept: query.metadataOnly ? metadataAs('PartialObjectMetadata') : undefined,
      timeoutMs: lastsMs + Math.max(lastsMs / 10, 1000),
    };
    const reply = await this.#send(call, (request) => this.transport.open(request));
    for await (const lines of linesOf(reply.setEncoding('utf8'), MAX_EVENT)) {
      for (const line of lines) {
        const event = JSON.parse(line) as WatchEvent | { type: 'ERROR'; object: unknown };
        if (event.type === 'ERROR') throw new ApiError(Number(field(event.object, 'code')), event.object);
        yield event;
      }
    }
  }

  async #send<Reply>(call: Call, send: (request: HttpRequest) => Promise<Reply>): Promise<Reply> {
    const { verb, kind, namespace, subresource } = call;
    // RBAC takes a list's selection by name for the name.
    const name = call.name ?? call.fields?.['metadata.name'];
    try {
      const path = pathOf(call, await unlessAborted(this.discovery.versionOf(kind), call.signal));
      return await send({ ...call, method: METHODS[verb], path });
    } catch (error) {
      const target = { verb, kind, namespace, name, subresource };
      // Quota and admission answer 403 too; only the authorizer words it like this. An apply may lack `create`.
      const denied = hasCode(error, 403) && / cannot (\w+) resource /.exec(error.message)?.[1];
      if (denied) this.onObstacle({ ...target, verb: denied as Verb, missing: 'permission' });
      const unserved = error instanceof NotServedError || (hasCode(error, 404) && !error.objectName);
      if (!unserved) throw error;
      this.discovery.forget(kind);
      this.onObstacle({ ...target, missing: 'CRD' });
      throw notServed(kind);
    }
  }
}

function metadataAs(kind: string): string {
  return `application/json;as=${kind};g=meta.k8s.io;v=v1`;
}
