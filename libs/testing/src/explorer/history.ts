import {
  isTerminating,
  keyOf,
  messageOf,
  Namespace,
  type Api,
  type Kind,
  type KubeObject,
  type WatchEvent,
} from '@stowage/reconcile';
import type { Invariant, World } from './scenario.ts';

interface Change extends WatchEvent {
  kind: Kind;
}

export type Objects = ReadonlyMap<string, { kind: Kind; object: KubeObject }>;

/** Every change of the observed kinds during one run. */
export class History {
  readonly initial: Objects;
  readonly changes: Change[] = [];
  lastChange = performance.now();
  readonly #api: Api;
  readonly #kinds: readonly Kind[];
  readonly #stop = new AbortController();
  /** The revisions in which a restore lost the objects. That is nobody's doing. */
  #gap = { from: Infinity, to: Infinity };
  #failure: { error: unknown } | undefined;

  private constructor(api: Api, kinds: readonly Kind[], initial: Objects) {
    this.#api = api;
    this.#kinds = kinds;
    this.initial = initial;
  }

  static async begin(api: Api, kinds: readonly Kind[]): Promise<History> {
    const resourceVersion = await currentRevision(api);
    // After that version, so that no change falls between the two.
    const history = new History(api, kinds, await snapshot(api, kinds));
    for (const kind of kinds) void history.#follow(kind, resourceVersion);
    return history;
  }

  /** What the server holds now, once the history has caught up with it. Throws until then. */
  async settledObjects(): Promise<Objects> {
    if (this.#failure) throw this.#failure.error;
    const live = await snapshot(this.#api, this.#kinds);
    const versions = (objects: Objects): string =>
      [...objects.values()]
        .map(({ object }) => object.metadata.resourceVersion)
        .sort()
        .join();
    if (versions(this.#inOrder().reduce(after, this.initial)) !== versions(live))
      throw new Error('The cluster is still changing');
    return live;
  }

  /** Exempts changes from the invariants, until the function that it resolves to is called. */
  async suspendChecks(): Promise<() => Promise<void>> {
    this.#gap = { from: Number(await currentRevision(this.#api)), to: Infinity };
    return async () => {
      this.#gap.to = Number(await currentRevision(this.#api));
    };
  }

  deletedSinceGap(id: string): boolean {
    return this.changes
      .filter((happening) => revisionOf(happening) > this.#gap.to)
      .some(
        ({ kind, type, object }) =>
          idOf(kind, object.metadata) === id && (type === 'DELETED' || isTerminating(object)),
      );
  }

  /** The first moment at which an invariant does not hold. */
  violation(invariants: Record<string, Invariant>): string | undefined {
    let before = this.initial;
    for (const happening of this.#inOrder()) {
      const now = after(before, happening);
      const exempt = revisionOf(happening) > this.#gap.from && revisionOf(happening) < this.#gap.to;
      for (const [name, invariant] of Object.entries(exempt ? {} : invariants)) {
        const complaint = violationOf(() => invariant(worldOf(now), worldOf(before)));
        if (complaint === undefined) continue;
        const { kind, type, object } = happening;
        return `The invariant "${name}" broke when ${idOf(kind, object.metadata)} was ${type.toLowerCase()}. ${complaint}`.trim();
      }
      before = now;
    }
    return undefined;
  }

  end(): void {
    this.#stop.abort();
  }

  /** Watches do not keep step with each other, but one etcd numbers all their changes. */
  #inOrder(): Change[] {
    return this.changes.toSorted((a, b) => revisionOf(a) - revisionOf(b));
  }

  async #follow(kind: Kind, resourceVersion: string): Promise<void> {
    try {
      for await (const event of this.#api.watch(kind, { resourceVersion, signal: this.#stop.signal })) {
        this.changes.push({ ...event, kind });
        this.lastChange = performance.now();
      }
    } catch (error) {
      this.#failure = { error };
    }
  }
}

/** A write of our own gives a recent revision of etcd, from which any kind can be watched. */
async function currentRevision(api: Api): Promise<string> {
  const namespace = await api.get(Namespace, { name: 'default' });
  if (!namespace) throw new Error('The namespace "default" is missing');
  const annotations = { 'stowage.dev/explored': String(performance.now()) };
  return (await api.patch(Namespace, namespace, { metadata: { annotations } })).metadata.resourceVersion;
}

function revisionOf({ object }: Change): number {
  return Number(object.metadata.resourceVersion);
}

export async function snapshot(api: Api, kinds: readonly Kind[]): Promise<Objects> {
  const lists = await Promise.all(
    kinds.map(async (kind) => (await api.list(kind)).map((object) => ({ kind, object }))),
  );
  return new Map(lists.flat().map((entry) => [idOf(entry.kind, entry.object.metadata), entry]));
}

export function idOf(kind: Kind, ref: { namespace?: string; name: string }): string {
  return `${kind.kind} ${kind.scope === 'Cluster' ? ref.name : keyOf(ref)}`;
}

function after(objects: Objects, { kind, type, object }: Change): Objects {
  const next = new Map(objects);
  if (type === 'DELETED') next.delete(idOf(kind, object.metadata));
  else next.set(idOf(kind, object.metadata), { kind, object });
  return next;
}

export function worldOf(objects: Objects): World {
  return {
    get: <T extends KubeObject>(kind: Kind<T>, ref: { name: string }) =>
      objects.get(idOf(kind, ref))?.object as T | undefined,
    list: <T extends KubeObject>(kind: Kind<T>) =>
      [...objects.values()].filter((entry) => entry.kind.kind === kind.kind).map(({ object }) => object as T),
  };
}

function violationOf(check: () => unknown): string | undefined {
  try {
    const verdict = check();
    if (typeof (verdict as Partial<PromiseLike<unknown>> | undefined)?.then === 'function')
      return 'An invariant cannot be async';
    return verdict === false ? '' : undefined;
  } catch (error) {
    return messageOf(error);
  }
}
