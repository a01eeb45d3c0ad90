import { parseAddress } from '../manager/endpoints.ts';
import { LOG_FORMATS, LOG_LEVELS, type LogOptions } from '../manager/logger.ts';
import { DEFAULT_CONCURRENCY } from '../manager/options.ts';
import type { Flag, Flags } from './flags.ts';
import { namespaceName, oneOf } from './parsers.ts';

export const OFF = '0';

export interface CommonValues {
  kubeconfig: string | undefined;
  context: string | undefined;
  namespace: string[] | undefined;
  leaderElect: boolean;
  leaderElectionNamespace: string | undefined;
  leaderElectionId: string | undefined;
  metricsBindAddress: string;
  healthProbeBindAddress: string;
  concurrency: number;
  logLevel: LogOptions['level'];
  logFormat: LogOptions['format'];
  dryRun: boolean;
}

export const commonFlags: Flags<CommonValues> = {
  kubeconfig: textFlag(
    'path',
    "kubeconfig file (default: $KUBECONFIG or ~/.kube/config, else the pod's account)",
  ),
  context: textFlag('name', 'context of the kubeconfig (default: its current one)'),
  namespace: {
    description: 'serve only this namespace; may be repeated (default: all)',
    placeholder: 'name',
    default: undefined,
    parse: (names, previous = []) => [...previous, ...names.split(',').map(namespaceName)],
  },
  leaderElect: {
    description: 'work only while holding a Lease, so that replicas can stand by',
    default: false,
  },
  leaderElectionNamespace: {
    ...textFlag('name', "namespace of the Lease (default: the pod's, or the context's)"),
    parse: namespaceName,
  },
  leaderElectionId: textFlag('name', 'name of the Lease'),
  metricsBindAddress: address('/metrics', ':8080'),
  healthProbeBindAddress: address('/healthz and /readyz', ':8081'),
  concurrency: {
    description: 'reconciles at once, per controller',
    placeholder: 'number',
    default: DEFAULT_CONCURRENCY,
    parse: (number) => {
      if (!/^[1-9]\d{0,3}$/.test(number)) throw new RangeError('Expected a whole number from 1 to 9999.');
      return Number(number);
    },
  },
  logLevel: choice('level', LOG_LEVELS, 'default: info'),
  logFormat: choice('format', LOG_FORMATS, 'default: text on a terminal, else json'),
  dryRun: { description: 'print what would change in the cluster, write nothing, and exit', default: false },
};

export function textFlag(placeholder: string, description: string): Flag<string | undefined> {
  return { placeholder, description, default: undefined };
}

function address(what: string, fallback: string): Flag<string> {
  return {
    description: `where to serve ${what}; ${OFF} turns it off`,
    placeholder: 'address',
    default: fallback,
    parse: (value) => {
      if (value !== OFF) parseAddress(value);
      return value;
    },
  };
}

function choice<Choice extends string>(
  placeholder: string,
  choices: readonly Choice[],
  note: string,
): Flag<Choice | undefined> {
  return {
    description: `${choices.join(', ')} (${note})`,
    placeholder,
    default: undefined,
    parse: oneOf(choices),
  };
}
