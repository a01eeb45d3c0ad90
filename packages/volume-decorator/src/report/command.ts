import { trustOf } from '@stowage/kubelet-stats';
import {
  defineCommand,
  labelSelector,
  Namespace,
  namespaceName,
  oneOf,
  UsageError,
  type LabelSelector,
} from '@stowage/reconcile';
import { usageFlags, type UsageValues } from '../flags.ts';
import { asCsv } from './formats/csv.ts';
import { asJson } from './formats/json.ts';
import { asText } from './formats/text.ts';
import { gather } from './gather.ts';
import { SOURCES } from './measure.ts';
import { startProgress } from './progress.ts';
import { ORDERS, select, type Choice, type Report } from './report.ts';

const FORMATS = ['table', 'wide', 'json', 'csv'] as const;
/** For a pipe or a file. */
const COLUMNS = 100;

interface Values extends UsageValues, Choice {
  namespace: string | undefined;
  allNamespaces: boolean;
  selector: LabelSelector | undefined;
  output: (typeof FORMATS)[number];
  usageSource: (typeof SOURCES)[number];
}

export const report = defineCommand<Values>({
  description: 'print who uses each claim, how full it is, and what is wrong; it changes nothing',
  examples: {
    'See every claim of the cluster': '-A',
    'See what no pod uses, the largest first': '-A --unused --sort-by size',
  },
  flags: {
    namespace: {
      short: 'n',
      description: "the namespace to report on (default: the context's)",
      placeholder: 'name',
      default: undefined,
      parse: namespaceName,
      completes: Namespace,
    },
    allNamespaces: { short: 'A', description: 'report on all namespaces', default: false },
    selector: {
      short: 'l',
      description: 'only claims and volumes with these labels, such as app=shop',
      placeholder: 'labels',
      default: undefined,
      parse: labelSelector,
    },
    unused: { description: 'only claims that no pod uses, and volumes without a claim', default: false },
    nearlyFull: { description: 'only claims that are nearly full of bytes or inodes', default: false },
    sortBy: {
      description: `${ORDERS.join(', ')}; the largest comes first`,
      placeholder: 'column',
      default: 'name',
      parse: oneOf(ORDERS),
      completes: ORDERS,
    },
    output: {
      short: 'o',
      description: FORMATS.join(', '),
      placeholder: 'format',
      default: 'table',
      parse: oneOf(FORMATS),
      completes: FORMATS,
    },
    usageSource: {
      description: `${SOURCES.join(', ')}; auto takes one that you are allowed`,
      placeholder: 'source',
      default: 'auto',
      parse: oneOf(SOURCES),
      completes: SOURCES,
    },
    ...usageFlags,
  },

  async run(values, { connect, print, say, signal }) {
    const { namespace, allNamespaces, selector, usageSource, nearlyFullPercent, output } = values;
    if (namespace && allNamespaces)
      throw new UsageError('--namespace and --all-namespaces exclude each other');
    const trust = trustOf(values, usageSource);
    const connection = await connect();
    const request = {
      namespace: allNamespaces ? undefined : (namespace ?? connection.namespace),
      ...{ selector, usageSource, trust, nearlyFullPercent },
    };
    const progress = startProgress(process.stderr);
    const result = select(await gather(connection, request, progress.show).finally(progress.end), values);
    // An interrupted request must not pass for an unreachable node.
    signal.throwIfAborted();

    print(format(result, output));
    // A table of CSV has no room for them.
    if (output === 'csv') result.notes.forEach(say);
  },
});

function format(result: Report, output: Values['output']): string {
  if (output === 'json') return asJson(result);
  if (output === 'csv') return asCsv(result);
  const terminal = process.stdout.isTTY ? process.stdout : undefined;
  const page = { columns: terminal?.columns || COLUMNS, colour: terminal?.hasColors() ?? false };
  return asText(result, { ...page, wide: output === 'wide' });
}
