import {
  labelSelector,
  Namespace,
  namespaceName,
  oneOf,
  type Flags,
  type LabelSelector,
} from '@stowage/reconcile';
import { SEVERITIES, type Severity } from '../api.ts';
import { usageFlags, type UsageValues } from '../flags.ts';
import { SOURCES } from './measure.ts';
import { ORDERS, type Choice } from './select.ts';
import { groupingOf, type Grouping } from './totals.ts';

const FORMATS = ['table', 'wide', 'json', 'csv', 'html'] as const;

export interface Values extends UsageValues, Choice {
  namespace: string | undefined;
  allNamespaces: boolean;
  selector: LabelSelector | undefined;
  filename: string[];
  by: Grouping | undefined;
  failOn: Severity | undefined;
  output: (typeof FORMATS)[number];
  usageSource: (typeof SOURCES)[number];
}

export const flags: Flags<Values> = {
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
  filename: {
    short: 'f',
    description: 'say what applying these manifests would run into: a file, a folder, or - (repeatable)',
    placeholder: 'path',
    default: [],
    defaultText: 'none',
    parse: (path, earlier) => [...earlier, path],
  },
  freeable: { description: 'only claims and volumes that nothing needs', default: false },
  unused: { description: 'only claims that no pod uses, and volumes without a claim', default: false },
  nearlyFull: { description: 'only claims that are nearly full of bytes or inodes', default: false },
  by: {
    description: 'print totals by namespace, class or label=KEY',
    placeholder: 'grouping',
    default: undefined,
    parse: groupingOf,
    completes: ['namespace', 'class', 'label='],
  },
  failOn: {
    description: `exit 1 if a finding is this bad or worse: ${SEVERITIES.join(', ')}`,
    placeholder: 'severity',
    default: undefined,
    parse: oneOf(SEVERITIES),
    completes: SEVERITIES,
  },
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
};
