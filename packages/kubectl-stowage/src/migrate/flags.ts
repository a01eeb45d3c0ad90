import {
  bytesOf,
  copierFlags,
  isLarger,
  sizeProblem,
  VolumeAttributesClass,
  type CopierValues,
} from '@stowage/claims';
import {
  durationFlag,
  isLabelValue,
  isObjectName,
  Namespace,
  namespaceName,
  Node,
  oneOf,
  StorageClass,
  type Flags,
} from '@stowage/reconcile';

const FORMATS = ['text', 'json'] as const;

const maxDowntime = durationFlag({
  description: 'with --evict: do not go ahead while more downtime than this is expected',
  default: '6s',
  // No move expects less.
  least: '6s',
  most: '720h',
});

export interface MigrateFlags extends Required<CopierValues> {
  namespace: string | undefined;
  toClass: string | undefined;
  size: string | undefined;
  toAttributesClass: string | undefined;
  toNode: string | undefined;
  toZone: string | undefined;
  evict: boolean;
  maxDowntime: number | undefined;
  offline: boolean;
  bandwidth: number | undefined;
  status: boolean;
  allNamespaces: boolean;
  output: (typeof FORMATS)[number];
  dryRun: boolean;
  yes: boolean;
  abort: boolean;
}

export const flags: Flags<MigrateFlags> = {
  namespace: {
    description: "namespace of the claim (default: the context's)",
    short: 'n',
    placeholder: 'name',
    default: undefined,
    parse: namespaceName,
    completes: Namespace,
  },
  toClass: {
    description: 'StorageClass of the new volume (default: the present one)',
    placeholder: 'class',
    default: undefined,
    completes: StorageClass,
    parse: (text) => {
      if (text.trim() === '') throw new RangeError('Expected the name of a StorageClass.');
      return text.trim();
    },
  },
  size: {
    description: 'size of the new volume, which may be smaller (default: the present one)',
    placeholder: 'size',
    default: undefined,
    parse: (text) => {
      const problem = sizeProblem(text);
      if (problem) throw new RangeError(`The size ${problem}.`);
      if (isLarger('1Mi', text))
        throw new RangeError(`The size is ${String(bytesOf(text))} bytes. Add a unit, as in 500Mi or 500Gi.`);
      return text.trim();
    },
  },
  toAttributesClass: {
    description: 'its VolumeAttributesClass, or "" for none (default: the present one)',
    placeholder: 'class',
    default: undefined,
    parse: (text) => text.trim(),
    completes: VolumeAttributesClass,
  },
  toNode: {
    description: 'node on which the new volume must be usable',
    placeholder: 'node',
    default: undefined,
    completes: Node,
    parse: (text) => {
      const name = text.trim().replace(/^(no|nodes?)\//i, '');
      if (!isObjectName(name)) throw new RangeError('Expected the name of a node.');
      return name;
    },
  },
  toZone: {
    description: 'zone in which the new volume must be usable',
    placeholder: 'zone',
    default: undefined,
    parse: (text) => {
      if (text.trim() === '' || !isLabelValue(text.trim()))
        throw new RangeError('Expected the name of a zone.');
      return text.trim();
    },
  },
  evict: {
    description: "evict the claim's pods once the copy is ready, rather than wait until they stop",
    default: false,
  },
  maxDowntime: {
    ...maxDowntime,
    default: undefined,
    defaultText: 'no limit',
    parse: (text) => maxDowntime.parse?.(text, 0),
  },
  offline: { description: "copy only once the claim's pods have stopped", default: false },
  bandwidth: {
    description: 'most bytes to copy in a second, such as 50Mi',
    placeholder: 'size',
    default: undefined,
    defaultText: 'no limit',
    parse: (text) => {
      const bytes = Number(bytesOf(text.trim().replace(/(?<=[kMGi])B?(\/s)?$/, '')));
      if (!(bytes >= 100_000 && bytes < 2 ** 50))
        throw new RangeError('Expected bytes in a second, from 100k, such as 50Mi.');
      return bytes;
    },
  },
  status: { description: 'list the unfinished moves, and change nothing', default: false },
  allNamespaces: { description: 'with --status: in all namespaces', short: 'A', default: false },
  output: {
    description: FORMATS.join(', '),
    short: 'o',
    placeholder: 'format',
    default: 'text',
    parse: oneOf(FORMATS),
    completes: FORMATS,
  },
  dryRun: { description: 'check the move, show its plan, and change nothing', default: false },
  yes: { description: 'do not ask', short: 'y', default: false },
  abort: { description: 'take an unfinished move back to the old volume', default: false },
  ...copierFlags,
  copyNamespace: {
    ...copierFlags.copyNamespace,
    completes: Namespace,
    description:
      "namespace of the copying pods; another than the claim's makes the move offline (default: the claim's)",
  },
};

/** What is wrong that no single flag shows. */
export function usageProblem(values: MigrateFlags, claim: string | undefined): string | undefined {
  const { status, allNamespaces, namespace, evict, maxDowntime } = values;
  const { abort, toClass, size, toAttributesClass, toNode, toZone } = values;
  if (!status && claim === undefined) return 'Missing the name of a claim';
  if (status && [abort, evict, toClass, size, toAttributesClass, toNode, toZone].some(Boolean))
    return '--status only lists moves, and takes no flag that makes one';
  if (allNamespaces && !status) return '--all-namespaces goes only with --status';
  if (allNamespaces && namespace) return '--namespace and --all-namespaces exclude each other';
  return maxDowntime !== undefined && !evict ? '--max-downtime goes only with --evict' : undefined;
}
