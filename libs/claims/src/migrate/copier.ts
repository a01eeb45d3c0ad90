import { durationFlag, durationText, namespaceName, type Flags } from '@stowage/reconcile';

/** Where and how the Job runs that copies a claim's files. */
export interface Copier {
  /** Of the Job and its two claims. It must admit pods of the `baseline` Pod Security level. */
  namespace: string;
  /** It needs bash and the GNU coreutils, findutils, sed and tar. Default: Debian slim. */
  image?: string;
  /** How long the Job may take, with its wait for a volume and a node. Default: 12 hours. */
  deadlineSeconds?: number;
  /** Extended attributes that the new volume need not keep, such as `system.nfs4_acl` or `user.*`. Default: none. */
  dropAttributes?: readonly string[];
}

/** The image of the copying Job, unless a {@link Copier} names another. */
export const DEFAULT_COPY_IMAGE = 'docker.io/library/debian:12.11-slim';
export const DEFAULT_DEADLINE_SECONDS = 12 * 3600;

export interface CopierValues {
  copyNamespace: string | undefined;
  copyImage: string;
  copyDeadline: number;
  dropAttributes: string[];
}

/** The flags `--copy-namespace`, `--copy-image`, `--copy-deadline` and `--drop-attributes`, for a program that moves claims. */
export const copierFlags: Flags<CopierValues> = {
  // No default: whoever can create pods there can mount the volumes.
  copyNamespace: {
    description:
      'namespace of the copying Job; it must admit pods that run as root. Without it, nothing is moved',
    placeholder: 'name',
    default: undefined,
    parse: namespaceName,
  },
  copyImage: {
    description: 'image of the copying Job, with bash and GNU tools',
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
  dropAttributes: {
    description: 'extended attributes that the new volume need not keep, such as system.nfs4_acl or user.*',
    placeholder: 'names',
    default: [],
    defaultText: 'none',
    parse: (text, previous) => [...previous, ...text.split(',').flatMap((name) => name.trim() || [])],
  },
};

/** The copier that {@link copierFlags} describe, in this namespace. */
export function copierFrom(values: CopierValues, namespace: string): Copier {
  const { copyImage: image, copyDeadline: deadlineSeconds, dropAttributes } = values;
  return { namespace, image, deadlineSeconds, dropAttributes };
}
