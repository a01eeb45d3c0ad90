import { expect } from '@jest/globals';
import {
  conditionOf,
  conditionsStatus,
  createLog,
  defineKind,
  Type,
  type Api,
  type Kind,
  type KubeObject,
  type Manager,
  type ManagerOptions,
  type ObjectOf,
  type Ref,
} from '@stowage/reconcile';
import { eventually, startProxy, type Cluster } from '@stowage/testing';
import { Writable } from 'node:stream';

export const Widget = defineKind({
  group: 'example.org',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  scope: 'Namespaced',
  schema: Type.Object({
    spec: Type.Object({ text: Type.String(), count: Type.Optional(Type.Integer()) }),
    status: conditionsStatus({ note: Type.Optional(Type.String()) }),
  }),
});
export type Widget = ObjectOf<typeof Widget>;

/** A debug log whose entries can be inspected. */
export function recordedLog() {
  const entries: Record<string, unknown>[] = [];
  const stream = new Writable({
    write(line: Buffer, _encoding, done) {
      entries.push(JSON.parse(line.toString()));
      done();
    },
  });
  return { entries, log: createLog({ level: 'debug', format: 'json', stream }) };
}

export async function read<T extends KubeObject>(api: Api, kind: Kind<T>, ref: Ref) {
  const object = await api.get(kind, ref);
  if (!object) throw new Error(`${kind.kind} ${ref.name} does not exist`);
  return object;
}

/** Waits until the Widget's current generation has been reported with this reason. */
export function reported(api: Api, ref: Ref, reason = 'Ready') {
  return eventually(async () => {
    const widget = await read(api, Widget, ref);
    expect(widget.status?.observedGeneration).toBe(widget.metadata.generation);
    expect(conditionOf(widget, 'Ready')?.reason).toBe(reason);
    return widget;
  });
}

export function atRest(manager: Manager) {
  return eventually(() => manager.problems.length === 0 && manager.idle);
}

/** Runs controllers behind a proxy, under their own permissions, in a new namespace. */
export function harness(cluster: Cluster) {
  const cleanups: (() => unknown)[] = [];
  return {
    async run(options: Omit<ManagerOptions, 'name'>) {
      const namespace = options.namespaces?.[0] ?? (await cluster.namespace());
      const operator = { name: `operator-${namespace}`, namespaces: [namespace], ...options };
      const proxy = await startProxy(cluster, (await cluster.accountFor(operator)).token);
      const { log, entries } = recordedLog();
      const start = async () => {
        const manager = await cluster.run({ ...operator, log, kubeconfig: proxy.kubeconfig });
        cleanups.unshift(() => manager.stop().catch(() => undefined));
        await atRest(manager);
        return manager;
      };
      cleanups.push(() => proxy.close());
      const at = (name: string) => ({ namespace, name });
      return { namespace, at, proxy, logged: entries, manager: await start(), startAgain: start };
    },
    async cleanUp() {
      for (const cleanup of cleanups.splice(0)) await cleanup();
    },
  };
}

/** A promise that the test resolves. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}
