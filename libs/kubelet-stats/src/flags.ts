import { durationFlag, messageOf, oneOf, UsageError, type Flags } from '@stowage/reconcile';
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Route } from './ask.ts';

export interface TrustValues {
  kubeletCertificateAuthority: string | undefined;
  kubeletInsecureTls: boolean;
}

export interface PollingValues<Source> extends TrustValues {
  usageSource: Route['source'] | Source;
  /** In seconds. */
  usageInterval: number;
}

export const trustFlags: Flags<TrustValues> = {
  kubeletCertificateAuthority: {
    description: "file of the authorities that sign kubelets' certificates (default: the cluster's)",
    placeholder: 'path',
    default: undefined,
    parse: certificateFile,
  },
  kubeletInsecureTls: {
    description: "do not verify kubelets' certificates; whoever poses as one gets the credentials",
    default: false,
  },
};

/** The flags of a program with a poller. One that is of use without any figures offers the source `none` too. */
export function pollingFlags<const Source extends 'none' = never>(
  ...more: Source[]
): Flags<PollingValues<Source>> {
  const sources = ['kubelet', 'apiserver', ...more] as const;
  return {
    usageSource: {
      description: `${sources.join(', ')}; kubelet asks each one directly, and apiserver through nodes/proxy`,
      placeholder: 'source',
      default: 'kubelet',
      parse: oneOf(sources),
    },
    usageInterval: durationFlag({
      description: 'how often each node that hosts a claim is asked',
      default: '1m',
      least: '1s',
      most: '1h',
    }),
    ...trustFlags,
  };
}

/** Whom to trust as a kubelet. It refuses flags that would have no effect. */
export function trustOf(values: TrustValues, source: string): Omit<Route, 'source'> {
  const { kubeletCertificateAuthority: caFile, kubeletInsecureTls: insecure } = values;
  const given = [caFile && '--kubelet-certificate-authority', insecure && '--kubelet-insecure-tls'].filter(
    Boolean,
  );
  if (given.length > 1) throw new UsageError(`${given.join(' and ')} exclude each other`);
  if (given.length > 0 && (source === 'apiserver' || source === 'none'))
    throw new UsageError(`${given.join('')} has no effect with --usage-source=${source}`);
  return { caFile, insecure };
}

function certificateFile(path: string): string {
  const text = readFileSync(path, 'utf8');
  try {
    new X509Certificate(text);
  } catch (cause) {
    throw new RangeError(`Expected a file of PEM certificates (${messageOf(cause)}).`, { cause });
  }
  return resolve(path);
}
