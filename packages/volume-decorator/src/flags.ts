import { messageOf, UsageError, type Flags } from '@stowage/reconcile';
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Route } from './usage/ask.ts';

/** The flags that the controller and the report share. */
export interface UsageValues {
  kubeletCertificateAuthority: string | undefined;
  kubeletInsecureTls: boolean;
  nearlyFullPercent: number;
}

export const usageFlags: Flags<UsageValues> = {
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
  nearlyFullPercent: {
    description: 'from this share of its bytes or inodes on, a volume is nearly full',
    placeholder: 'percent',
    default: 90,
    parse: (text) => {
      const [, percent] = /^(100|[1-9]\d?) ?%?$/.exec(text.trim()) ?? [];
      if (!percent) throw new RangeError('Expected a whole number from 1 to 100.');
      return Number(percent);
    },
  },
};

/** Whom to trust as a kubelet. It refuses flags that would have no effect. */
export function trustOf(values: UsageValues, source: string): Omit<Route, 'source'> {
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
