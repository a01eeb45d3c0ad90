import {
  durationFlag,
  durationText,
  isLabelKey,
  isLabelValue,
  isObjectName,
  namespaceName,
  type Flag,
  type Flags,
} from '@stowage/reconcile';
import { bytesOf } from '../core/quantity.ts';
import { DEFAULT_COPY_IMAGE, DEFAULT_DEADLINE_SECONDS, type Copier } from './copier.ts';
import type { Toleration } from './pod-spec.ts';

type Amount = [resource: string, quantity: string];

export interface CopierValues {
  copyNamespace: string | undefined;
  copyImage: string;
  copyDeadline: number;
  dropAttributes: string[];
  copyTolerations?: Toleration[];
  copyRequests?: Amount[];
  copyLimits?: Amount[];
  copyPullSecrets?: string[];
}

/** Takes items with commas between them, and may be repeated. */
function listFlag<Item>(
  description: string,
  placeholder: string,
  itemOf: (text: string) => Item,
): Flag<Item[]> {
  return {
    description,
    placeholder,
    default: [],
    defaultText: 'none',
    parse: (text, previous) => [
      ...previous,
      ...text
        .split(',')
        .flatMap((item) => item.trim() || [])
        .map(itemOf),
    ],
  };
}

/** As `kubectl taint` spells the taint. */
function tolerationOf(text: string): Toleration {
  const [, key = '', value, spelled] = /^([^=:]*)(?:=([^:]*))?(?::(.*))?$/.exec(text) ?? [];
  const effect = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'].find(
    (one) => one.toLowerCase() === spelled?.toLowerCase(),
  );
  if (!isLabelKey(key) || !isLabelValue(value ?? '') || (spelled && !effect))
    throw new RangeError('Expected KEY[=VALUE][:EFFECT], such as dedicated=db:NoSchedule.');
  return { key, value, effect, operator: value === undefined ? 'Exists' : 'Equal' };
}

function amountOf(text: string): Amount {
  const [, resource, quantity] = /^(cpu|memory|ephemeral-storage)\s*=\s*(\S+)$/i.exec(text) ?? [];
  if (!resource || !quantity || !((bytesOf(quantity) ?? 0n) > 0n))
    throw new RangeError('Expected quantities such as cpu=500m,memory=1Gi.');
  return [resource.toLowerCase(), quantity];
}

function secretNameOf(text: string): string {
  if (!isObjectName(text)) throw new RangeError('Expected the name of a Secret.');
  return text;
}

/** The flags `--copy-*` and `--drop-attributes`, for a program that moves claims. */
export const copierFlags: Flags<Required<CopierValues>> = {
  // No default: whoever can create pods there can mount the volumes.
  copyNamespace: {
    description:
      'namespace of an offline copy; it must admit pods that run as root. Without it, nothing is moved',
    placeholder: 'name',
    default: undefined,
    parse: namespaceName,
  },
  copyImage: {
    description: 'image of the copying pods, with bash and GNU tools, and for a live move Node.js and Perl',
    placeholder: 'image',
    default: DEFAULT_COPY_IMAGE,
    parse: (text) => {
      if (!/^\S+$/.test(text.trim())) throw new RangeError('Expected the name of an image.');
      return text.trim();
    },
  },
  copyDeadline: durationFlag({
    description: 'how long a copy may take before it is given up',
    default: durationText(DEFAULT_DEADLINE_SECONDS),
    least: '1s',
    most: '720h',
  }),
  dropAttributes: listFlag(
    'extended attributes that the new volume need not keep, such as system.nfs4_acl or user.*',
    'names',
    (name) => name,
  ),
  copyTolerations: listFlag(
    "taints that the copy tolerates beyond the workload's, as KEY[=VALUE][:EFFECT]",
    'taints',
    tolerationOf,
  ),
  copyRequests: listFlag('requests of each copying pod, such as cpu=500m,memory=256Mi', 'amounts', amountOf),
  copyLimits: listFlag('its limits', 'amounts', amountOf),
  copyPullSecrets: listFlag('Secrets with which to pull the image', 'names', secretNameOf),
};

/** The copier that {@link copierFlags} describe, in this namespace. */
export function copierFrom(values: CopierValues, namespace: string): Copier {
  const {
    copyImage: image,
    copyDeadline: deadlineSeconds,
    dropAttributes,
    copyRequests = [],
    copyLimits = [],
  } = values;
  const resources = { requests: Object.fromEntries(copyRequests), limits: Object.fromEntries(copyLimits) };
  return {
    ...{ namespace, image, deadlineSeconds, dropAttributes },
    tolerations: values.copyTolerations,
    resources: copyRequests.length + copyLimits.length > 0 ? resources : undefined,
    pullSecrets: values.copyPullSecrets,
  };
}
