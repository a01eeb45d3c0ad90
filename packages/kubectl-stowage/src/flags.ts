// The flags that several commands take.
import {
  durationFlag,
  Namespace,
  namespaceName,
  oneOf,
  UsageError,
  type Flag,
  type Flags,
} from '@stowage/reconcile';

const FORMATS = ['text', 'json'] as const;

export interface CommonFlags {
  output: (typeof FORMATS)[number];
  dryRun: boolean;
  yes: boolean;
}

export const commonFlags: Flags<CommonFlags> = {
  output: {
    description: FORMATS.join(', '),
    short: 'o',
    placeholder: 'format',
    default: 'text',
    parse: oneOf(FORMATS),
    completes: FORMATS,
  },
  dryRun: { description: 'check, show the plan, and change nothing', default: false },
  yes: { description: 'do not ask', short: 'y', default: false },
};

export const namespaceFlag: Flag<string | undefined> = {
  description: "namespace of the claims (default: the context's)",
  short: 'n',
  placeholder: 'name',
  default: undefined,
  parse: namespaceName,
  completes: Namespace,
};

export const templateFlag: Flag<string | undefined> = {
  description: "only the claims of this one of a StatefulSet's claim templates",
  placeholder: 'name',
  default: undefined,
  parse: (text) => text.trim(),
};

export function timeoutFlag(description: string, usual = '10m'): Flag<number> {
  return durationFlag({ description, default: usual, least: '1s', most: '720h' });
}

/** The namespace to look in, or `undefined` for all. */
export function scopeOf(
  { namespace, allNamespaces }: { namespace: string | undefined; allNamespaces: boolean },
  usual: string,
): string | undefined {
  if (allNamespaces && namespace) throw new UsageError('--namespace and --all-namespaces exclude each other');
  return allNamespaces ? undefined : (namespace ?? usual);
}
