import type { Controller } from '../controller/controller.ts';
import type { Operator } from '../manager/options.ts';
import { commonFlags, type CommonValues } from './common-flags.ts';
import type { Flag, Flags } from './flags.ts';

/** One way to run a program: its controllers, and the flags that shape them. */
export interface ServiceOptions<Values> {
  description: string;
  flags?: Flags<Values>;
  /** Common flags that this service cannot honour, and so refuses. */
  without?: readonly ('namespace' | 'leaderElect' | 'dryRun')[];
  /** The default of `--leader-election-id`. Default: the program's name. */
  leaseName?: string;
  /** The default of `--concurrency`. Default: 16. */
  concurrency?: number;
  /** Awaited before the controllers start, and not for `rbac`. Throw to refuse to run. */
  prepare?: (flags: Values) => Promise<void>;
  controllers: readonly Controller[] | ((flags: Values) => readonly Controller[]);
}

/** The result of {@link defineService}. */
export interface ServiceDefinition {
  readonly description: string;
  readonly flags: Record<string, Flag<unknown>>;
  readonly prepare: (values: CommonValues) => Promise<void> | undefined;
  readonly operator: (name: string, values: CommonValues) => Operator;
}

/**
 * Describes what a program runs, for `main`.
 *
 * @example
 * defineService({
 *   description: 'Backs claims up',
 *   flags: { image: { description: 'image of the copying Job', default: 'busybox' } },
 *   controllers: ({ image }) => [backups(image)],
 * });
 */
export function defineService<Values = object>(options: ServiceOptions<Values>): ServiceDefinition {
  const { description, without = [], leaseName, controllers, prepare } = options;
  const concurrency = {
    ...commonFlags.concurrency,
    default: options.concurrency ?? commonFlags.concurrency.default,
  };
  const leaderElectionId = {
    ...commonFlags.leaderElectionId,
    description: `${commonFlags.leaderElectionId.description} (default: ${leaseName ?? "the program's name"})`,
  };
  // `leaderElect` is also how the names of its two companions begin.
  const common = Object.entries({ ...commonFlags, concurrency, leaderElectionId }).filter(
    ([name]) => !without.some((refused) => name.startsWith(refused)),
  );
  return {
    description,
    flags: { ...options.flags, ...Object.fromEntries(common) },
    prepare: (values) => prepare?.(values as Values),
    operator: (name, values) => ({
      name,
      controllers: typeof controllers === 'function' ? controllers(values as Values) : controllers,
      namespaces: values.namespace,
      leaderElection: values.leaderElect
        ? { name: values.leaderElectionId ?? leaseName ?? name, namespace: values.leaderElectionNamespace }
        : undefined,
    }),
  };
}
