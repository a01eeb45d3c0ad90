import { bytesOf, copierFlags, VolumeAttributesClass, type CopierValues, sizeFlag } from '@stowage/claims';
import {
  durationFlag,
  isLabelValue,
  isObjectName,
  labelSelector,
  Namespace,
  Node,
  StorageClass,
  type Flag,
  type Flags,
  type LabelSelector,
} from '@stowage/reconcile';
import { namespaceFlag, templateFlag } from '../flags.ts';
import { driveFlags, type DriveFlags } from '../moves/flags.ts';

const maxDowntime = durationFlag({
  description: 'with --evict: do not go ahead while more downtime than this is expected',
  default: '6s',
  // No move expects less.
  least: '6s',
  most: '720h',
});

/** Where the data is to go, and how it is copied. */
export interface TargetFlags extends DriveFlags, Required<CopierValues> {
  toClass: string | undefined;
  toAttributesClass: string | undefined;
  toNode: string | undefined;
  toZone: string | undefined;
  offline: boolean;
  bandwidth: number | undefined;
}

export interface MigrateFlags extends TargetFlags {
  namespace: string | undefined;
  allNamespaces: boolean;
  all: boolean;
  fromClass: string | undefined;
  fromNode: string | undefined;
  selector: LabelSelector | undefined;
  template: string | undefined;
  size: string | undefined;
  maxDowntime: number | undefined;
  status: boolean;
}

function classFlag(description: string): Flag<string | undefined> {
  return {
    description,
    placeholder: 'class',
    default: undefined,
    completes: StorageClass,
    parse: (text) => {
      if (text.trim() === '') throw new RangeError('Expected the name of a StorageClass.');
      return text.trim();
    },
  };
}

function nodeFlag(description: string): Flag<string | undefined> {
  return {
    description,
    placeholder: 'node',
    default: undefined,
    completes: Node,
    parse: (text) => {
      const name = text.trim().replace(/^(no|nodes?)\//i, '');
      if (!isObjectName(name)) throw new RangeError('Expected the name of a node.');
      return name;
    },
  };
}

export const targetFlags: Flags<TargetFlags> = {
  toClass: classFlag('StorageClass of the new volume (default: the present one)'),
  toAttributesClass: {
    description: 'its VolumeAttributesClass, or "" for none (default: the present one)',
    placeholder: 'class',
    default: undefined,
    parse: (text) => text.trim(),
    completes: VolumeAttributesClass,
  },
  toNode: nodeFlag('node on which the new volume must be usable'),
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
  ...driveFlags,
  ...copierFlags,
  copyNamespace: {
    ...copierFlags.copyNamespace,
    completes: Namespace,
    description:
      "namespace of the copying pods; another than the claim's makes the move offline (default: the claim's)",
  },
};

export const flags: Flags<MigrateFlags> = {
  namespace: namespaceFlag,
  allNamespaces: { description: 'with --all or --status: in all namespaces', short: 'A', default: false },
  all: { description: 'every claim that --from-class, --from-node and --selector leave', default: false },
  fromClass: classFlag('with --all: only claims of this StorageClass'),
  fromNode: nodeFlag('with --all: only volumes that no other node reaches, and they leave this one'),
  selector: {
    description: 'with --all: only claims with these labels, such as app=shop',
    short: 'l',
    placeholder: 'selector',
    default: undefined,
    parse: labelSelector,
  },
  template: templateFlag,
  size: sizeFlag('size of the new volume, which may be smaller (default: the present one)'),
  maxDowntime: {
    ...maxDowntime,
    default: undefined,
    defaultText: 'no limit',
    parse: (text) => maxDowntime.parse?.(text, 0),
  },
  status: { description: 'list the unfinished moves, and change nothing', default: false },
  ...targetFlags,
};

export const MISSING_TARGET = 'Missing --to-class, --to-node, --to-zone, --size or --to-attributes-class';

export function asksForChange(values: TargetFlags & Partial<MigrateFlags>): boolean {
  const { toClass, size, toAttributesClass, toNode, toZone, fromNode } = values;
  return (toClass ?? size ?? toAttributesClass ?? toNode ?? toZone ?? fromNode) !== undefined;
}

/** What is wrong that no single flag shows. */
export function usageProblem(values: MigrateFlags, subject: string | undefined): string | undefined {
  const { status, all, allNamespaces, evict, maxDowntime, abort } = values;
  const { fromClass, fromNode, selector, toNode, template } = values;
  if (!status && !all && subject === undefined) return 'Missing the name of a claim or a workload, or --all';
  if (all && (subject ?? template) !== undefined) return '--all takes no name, and no --template';
  if (status && (abort || evict || all || asksForChange(values)))
    return '--status only lists moves, and takes no flag that makes one';
  if (!all && (fromClass ?? fromNode ?? selector) !== undefined)
    return '--from-class, --from-node and --selector go only with --all';
  if (allNamespaces && !status && !all) return '--all-namespaces goes only with --status or --all';
  if (fromNode !== undefined && fromNode === toNode) return '--from-node and --to-node name the same node';
  return maxDowntime !== undefined && !evict ? '--max-downtime goes only with --evict' : undefined;
}
