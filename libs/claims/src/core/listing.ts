import {
  keyOf,
  matchesLabels,
  Pod,
  type Api,
  type Kind,
  type KubeObject,
  type ListOptions,
  type Ref,
} from '@stowage/reconcile';
import { groupBy } from './group-by.ts';

/** The part of the API that a plan reads. */
export interface Reader {
  get: Api['get'];
  list<T extends KubeObject>(
    kind: Kind<T>,
    options?: Pick<ListOptions, 'namespace' | 'labels'>,
  ): Promise<T[]>;
}

interface Listed {
  all: KubeObject[];
  byKey: Map<string, KubeObject>;
  byNamespace: Map<string, KubeObject[]>;
}

/** Lists each kind once, when it is first read, so that a plan for many claims takes as few requests as one. */
export class Listing implements Reader {
  readonly #api: Api;
  readonly #isClusterWide: boolean;
  readonly #lists = new Map<string, Promise<Listed>>();

  /** Unless it is `clusterWide`, each namespace is listed by itself, which takes rights in no other. */
  constructor(api: Api, { clusterWide }: { clusterWide: boolean }) {
    this.#api = api;
    this.#isClusterWide = clusterWide;
  }

  async get<T extends KubeObject>(kind: Kind<T>, ref: Ref): Promise<T | undefined> {
    if (!ref.name) return undefined;
    return (await this.#listed(kind, ref.namespace)).byKey.get(keyOf(ref)) as T | undefined;
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: Parameters<Reader['list']>[1] = {}): Promise<T[]> {
    const { namespace, labels } = options;
    const { all, byNamespace } = await this.#listed(kind, namespace);
    const objects = (namespace === undefined ? all : (byNamespace.get(namespace) ?? [])) as T[];
    return labels ? objects.filter((object) => matchesLabels(object, labels)) : objects;
  }

  #listed(kind: Kind, asked: string | undefined): Promise<Listed> {
    // Pods are most of a cluster's bytes, and no plan is carried out on them before they are read again.
    const isBulky = kind === Pod;
    const namespace = this.#isClusterWide && !isBulky ? undefined : asked;
    const key = keyOf({ namespace, name: `${kind.plural}.${kind.group}` });
    const listed =
      this.#lists.get(key) ??
      this.#api.list(kind, { namespace, cached: isBulky }).then((all) => ({
        all,
        byKey: new Map(all.map((object) => [keyOf(object.metadata), object])),
        byNamespace: groupBy(all, ({ metadata }) => [metadata.namespace ?? '']),
      }));
    this.#lists.set(key, listed);
    return listed;
  }
}
