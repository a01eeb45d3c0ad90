import type { Api, Kind, KubeObject, Operator, Ref } from '@stowage/reconcile';

/** The observed objects at one moment. */
export interface World {
  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): T | undefined;
  list<T extends KubeObject>(kind: Kind<T>): T[];
}

/** Must hold after every change of an observed object. It fails by throwing or returning `false`, and cannot be async. */
export type Invariant = (world: World, before: World) => unknown;

/** What a scenario's steps work with. */
export interface Stage {
  /** As the administrator, and never disturbed. */
  api: Api;
  /** `eventually`, with the scenario's patience. Wrap a read and its guarded write in it too, to outlast conflicts. */
  until: <T>(check: () => T | Promise<T>) => Promise<T>;
  /** Gives the controllers time to see the last step, unless they are down or lagging. */
  settle: () => Promise<void>;
}

/** What `explore` takes. */
export interface Scenario {
  /** Called at every start of the process, so that nothing in memory survives a crash. */
  operator: () => Operator;
  /**
   * Every kind whose objects the steps or the controllers create. They are compared, shown to the invariants,
   * and removed between runs. Create namespaces, and whatever else no run changes, beforehand.
   */
  observe: readonly Kind[];
  /** What the users do. Use the same names in every run, and end by waiting for the last effect. */
  steps: (stage: Stage) => Promise<void>;
  invariants?: Record<string, Invariant>;
  /** Blanks whatever else may rightly differ between runs. UIDs, generated names, versions and times already are. */
  normalize?: (object: KubeObject) => unknown;
  /** Make only the clean run and this one, such as `crash:3`. Default: `$STOWAGE_REPLAY`. */
  replay?: string;
  /** How long to wait for a step or for the end state. Default: 30 s. */
  withinMs?: number;
}

/**
 * - `crash`: the process dies just after the write, and a new one starts once the cluster has moved on.
 * - `lost-reply`: the write is applied, but the controller sees a broken connection.
 * - `lag`: from the write on, the watches fall silent while the cluster moves on. Then they catch up one by one,
 *   newest news first, each by a new list that skips the states in between.
 */
export interface Disturbance {
  fault: 'crash' | 'lost-reply' | 'lag';
  /** Counted from 1 among the stored writes, Events aside. A lag also starts at 0, before the first step. */
  write: number;
}

export function idOf({ fault, write }: Disturbance): string {
  return `${fault}:${write}`;
}
