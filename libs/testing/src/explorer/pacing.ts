import { eventually } from '../control-plane/eventually.ts';

const QUIET_MS = 150;
const SETTLE_MS = 500;
// Longer than one period of the volume binder, the slowest party that acts unasked.
const LONG_QUIET_MS = 1500;

interface Activity {
  /** The controllers have nothing to do. */
  idle: () => boolean;
  /** When an observed object last changed. */
  lastChange: () => number;
}

/** Tells when one run has come to a halt, and whether its steps are waiting for something. */
export class Pacing {
  readonly #activity: Activity;
  readonly #withinMs: number | undefined;
  /** When the steps last began a check that then failed. */
  #waitedAt = -Infinity;

  constructor(activity: Activity, withinMs: number | undefined) {
    this.#activity = activity;
    this.#withinMs = withinMs;
  }

  readonly until = <T>(check: () => T | Promise<T>, signal?: AbortSignal): Promise<T> => {
    const noting = async (): Promise<T> => {
      const began = performance.now();
      let result: T | false = false;
      try {
        result = await check();
      } finally {
        if (result === false) this.#waitedAt = Math.max(this.#waitedAt, began);
      }
      if (result === false) throw new Error(`Still false: ${String(check)}`);
      return result;
    };
    return eventually(noting, { withinMs: this.#withinMs, signal });
  };

  readonly settle = (): Promise<void> => this.#quiet(() => SETTLE_MS);

  /** Steps that wait by other means than `until` are taken to be stuck after a long quiet. */
  readonly whenStuck = (): Promise<void> =>
    this.#quiet((since) => (this.#waitedAt > since ? QUIET_MS : LONG_QUIET_MS));

  stepsEnded(): void {
    this.#waitedAt = Infinity;
  }

  /** With an end state to compare with, a short quiet will do: a wrong guess only means another look. */
  whenEnded(comparing: boolean): Promise<void> {
    return this.#quiet(() => (comparing ? QUIET_MS : LONG_QUIET_MS));
  }

  async #quiet(neededMs: (since: number) => number): Promise<void> {
    const began = performance.now();
    const check = (): void => {
      const since = Math.max(began, this.#activity.lastChange());
      if (!this.#activity.idle() || performance.now() - since < neededMs(since))
        throw new Error('The cluster never came to rest');
    };
    await eventually(check, { withinMs: this.#withinMs });
  }
}
