import { EventEmitter, once } from 'node:events';
import type { Client, Query } from '../client/client.ts';
import { hasCode, NotServedError } from '../client/errors.ts';
import { CustomResourceDefinition } from '../kinds/builtin.ts';
import { keyIn, resourceOf } from '../kinds/kind.ts';
import { refOf, type KubeObject, type Ref } from '../kinds/object.ts';
import { isSelected } from '../kinds/selector.ts';
import { reflect } from './reflector.ts';
import { Replica, type Change, type Confirmation } from './replica.ts';
import { Store } from './store.ts';
import { cachedForm, selectionOf, view as defineView, type View } from './view.ts';

export interface InformerOptions {
  client: Client;
  fieldManager: string;
  /** The namespaces of views that name none. Empty means all. */
  namespaces: readonly string[];
  watchMs?: number;
  onError: (error: unknown, view: View, key?: string) => void;
}

interface InformerEvents {
  change: [Change];
  /** A list has ended, and the cache is whole. */
  listed: [];
}

/** The namespaces to watch for a view, where `undefined` stands for the whole cluster. */
function namespacesOf(view: View, fallback: readonly string[]): (string | undefined)[] {
  const names = view.of.scope === 'Cluster' ? [] : (view.namespaces ?? fallback);
  return names.length > 0 ? [...new Set(names)] : [undefined];
}

/** The view of an optional kind's own CRD, whose arrival is watched for and not polled. */
export function definitionOf(view: View): View {
  return defineView(CustomResourceDefinition, { name: resourceOf(view.of), metadataOnly: true });
}

/** The cache of one view: a store, and a watch for each of the view's namespaces. */
export class Informer extends EventEmitter<InformerEvents> {
  readonly view: View;
  readonly store: Store;
  readonly #options: InformerOptions;
  readonly #replicas = new Map<string | undefined, Replica>();
  readonly #served = new Map<string | undefined, boolean>();

  constructor(view: View, options: InformerOptions) {
    super();
    this.setMaxListeners(0);
    this.view = view;
    this.#options = options;
    this.store = new Store((error, key) => {
      options.onError(error, view, key);
    });
    for (const namespace of namespacesOf(view, options.namespaces)) {
      const covers = (key: string): boolean => namespace === undefined || refOf(key).namespace === namespace;
      this.#replicas.set(namespace, new Replica(this.store, (change) => this.emit('change', change), covers));
    }
  }

  get synced(): boolean {
    return this.#served.size === this.#replicas.size;
  }

  get served(): boolean {
    return [...this.#served.values()].every(Boolean);
  }

  /** Whether an object of this name would be here if it existed. */
  provesAbsenceOf(ref: Ref): boolean {
    const { labels, fields, name = ref.name } = this.view;
    return !labels && !fields && name === ref.name && this.#replicaFor(ref) !== undefined;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { view } = this;
    const definition = view.optional ? new Informer(definitionOf(view), this.#options) : undefined;
    const reflectors = [...this.#replicas].map(([namespace, replica]) =>
      reflect({
        client: this.#options.client,
        query: { ...this.#queryFor(namespace), signal },
        replica,
        keep: (object) => this.#keep(object),
        optional: view.optional ?? false,
        watchMs: this.#options.watchMs,
        onListed: (served) => {
          const news = served || this.#served.get(namespace) !== false;
          this.#served.set(namespace, served);
          if (news && this.synced) this.emit('listed');
        },
        onError: (error) => {
          this.#options.onError(error, view);
        },
        whenDefined: async () => {
          if (definition?.store.objects.size === 0)
            await once(definition, 'change', { signal }).catch(ignore);
        },
      }),
    );
    await Promise.all([...reflectors, definition?.run(signal)]);
  }

  /** Fills the store without a watch, in place of {@link run}. */
  async listOnce(
    signal: AbortSignal,
    onObject: (object: KubeObject) => void,
    cached: boolean,
  ): Promise<void> {
    for (const namespace of this.#replicas.keys()) {
      try {
        await this.#options.client.list({ ...this.#queryFor(namespace), signal, cached }, (object) => {
          this.put(object);
          onObject(object);
        });
      } catch (error) {
        if (!(this.view.optional && (await this.#isUnserved(error)))) throw error;
        this.#served.set(namespace, false);
      }
    }
  }

  /** RBAC refuses a request before the server looks for its kind. */
  async #isUnserved(error: unknown): Promise<boolean> {
    const { discovery } = this.#options.client;
    const answer = hasCode(error, 403)
      ? await discovery.ask(this.view.of).catch((cause: unknown) => cause)
      : error;
    return answer instanceof NotServedError;
  }

  /** Only for a store that no watch fills. */
  put(object: KubeObject): void {
    this.store.set(keyIn(this.view.of, object.metadata), this.#keep(object));
  }

  /** As {@link Replica.beginWrite}, with the object as the server returned it. */
  beginWrite(ref: Ref): ((confirmation?: Confirmation) => void) | undefined {
    const end = this.#replicaFor(ref)?.beginWrite(keyIn(this.view.of, ref));
    if (!end) return undefined;
    return (confirmation) => {
      const written = confirmation?.object;
      const object = written && isSelected(written, selectionOf(this.view)) ? this.#keep(written) : undefined;
      end(confirmation && { ...confirmation, object });
    };
  }

  #queryFor(namespace: string | undefined): Query {
    const { of: kind, metadataOnly } = this.view;
    return { ...selectionOf(this.view), kind, namespace, metadataOnly };
  }

  #replicaFor({ namespace }: Ref): Replica | undefined {
    return this.#replicas.get(undefined) ?? this.#replicas.get(namespace);
  }

  #keep(object: KubeObject): KubeObject | undefined {
    try {
      return cachedForm(this.view, object, this.#options.fieldManager);
    } catch (error) {
      this.#options.onError(error, this.view, keyIn(this.view.of, object.metadata));
      return undefined;
    }
  }
}

function ignore(): void {
  // An aborted wait needs no handling: the reflector checks the signal next.
}
