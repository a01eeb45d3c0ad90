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
  /**
   * Runs a program, with a `--kubeconfig` of the administrator's. Its writes are explored too. After a crash or a lost
   * reply it is run once more, as a person would.
   */
  command: (argv: readonly string[]) => Promise<void>;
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
  /** The faults to try at each write. Default: all but `lost-request`. `[]` leaves only the restores. */
  faults?: readonly Exclude<Disturbance['fault'], 'restore'>[];
  /** Chooses the writes at which to try them, as for `Array.filter`. Default: all. */
  at?: (write: string, index: number, writes: string[]) => boolean;
  /** Adds runs in which the cluster is lost, and restored from a backup. `{}` will do. */
  restore?: RestoreScenario;
  /** Make only the clean run and this one, such as `crash:3`. Default: `$STOWAGE_REPLAY`. */
  replay?: string;
  /** How long to wait for a step or for the end state. Default: 30 s. */
  withinMs?: number;
}

/**
 * How a scenario is restored. The steps end at the restore, so such a run is not compared with the clean one.
 * It is held to the invariants, to `afterwards`, and to this: nothing that came back is deleted.
 */
export interface RestoreScenario {
  /** Chooses among the clean run's writes, as for `Array.filter`. Default: all. */
  at?: (write: string, index: number, writes: string[]) => boolean;
  /**
   * What comes back when, with steps of your own in between. Unless they are listed, the controllers come first,
   * and observed kinds last, in Velero's order.
   */
  order?: readonly (Kind | 'controllers' | ((stage: Stage) => Promise<unknown>))[];
  /** Excuses a deletion, such as one that the steps had asked for. Both arguments are as they were backed up. */
  mayDelete?: (object: KubeObject, backup: World) => boolean;
  /** Steps for when all is back and at rest: strangers arrive, and users look for their data. They may delete. */
  afterwards?: (stage: Stage) => Promise<void>;
}

/**
 * - `crash`: the process dies just after the write, and a new one starts once the cluster has moved on.
 * - `lost-reply`: the write is applied, but the controller sees a broken connection.
 * - `lost-request`: the write never arrives. This finds an effect outside the cluster that is repeated unless it does.
 * - `lag`: from the write on, the watches fall silent while the cluster moves on. Then they catch up one by one,
 *   newest news first, each by a new list that skips the states in between.
 * - `restore`: as `crash`, but the cluster is then backed up, lost and restored.
 */
export interface Disturbance {
  fault: 'crash' | 'lost-reply' | 'lost-request' | 'lag' | 'restore';
  /** Counted from 1 among the stored writes, Events aside. A lag also starts at 0, before the first step. */
  write: number;
}

export function idOf({ fault, write }: Disturbance): string {
  return `${fault}:${write}`;
}
