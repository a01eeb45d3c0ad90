import { bytesOf, growLimitOf, sizeProblem } from '@stowage/claims';
import { quoted, secondsIn, type KubeObject } from '@stowage/reconcile';
import { GROW, TOPOLVM } from '../keys.ts';
import { bytesIn, Gi, Mi } from './sizes.ts';

/** A share of a whole, or a number of bytes. Whichever is more counts. */
export interface Amount {
  share: number;
  bytes: number;
}

export interface Policy {
  limit: string;
  /** Where the limit is stated, for messages. */
  limitFrom: string;
  /** A claim grows when no more than this is free. */
  freeBytes: Amount;
  freeInodes: Amount;
  /** Whether a share of bytes is one of the whole file system, or as for df, of what its users can fill. */
  countsReserved: boolean;
  step: Amount;
  /** New sizes are multiples of this. */
  unit: number;
  pauseMs: number;
}

/** An object whose annotations apply to a claim. */
export type Scope = [kind: string, object: KubeObject | undefined];

interface Setting {
  value: string;
  from: string;
}

class InvalidAnnotation extends Error {}

/** The scopes go from the claim to its class. It is `undefined` unless the claim has opted in. */
export function policyOf(scopes: readonly Scope[]): Policy | { problem: string } | undefined {
  try {
    refuseUnknownKeys(scopes);
    const key = growLimitOf(scopes.map(([, object]) => object))?.key ?? GROW.limit;
    const limit = nearest(scopes, key);
    if (!limit || bytesOf(limit.value) === 0n) return undefined;
    size(limit);
    return {
      limit: limit.value,
      limitFrom: limit.from,
      pauseMs: pause(nearest(scopes, GROW.pause)),
      ...(key === TOPOLVM.limit ? topolvmRules(scopes.slice(0, 1)) : ownRules(scopes)),
    };
  } catch (error) {
    if (error instanceof InvalidAnnotation) return { problem: error.message };
    throw error;
  }
}

type Rules = Omit<Policy, 'limit' | 'limitFrom' | 'pauseMs'>;

function ownRules(scopes: readonly Scope[]): Rules {
  const at = amount(nearest(scopes, GROW.at), 80, 1, 100);
  const by = amount(nearest(scopes, GROW.by), 20, 1, 1000);
  const free = { share: 1 - (at.share || 0.8), bytes: 0 };
  const step = { ...by, bytes: by.bytes || Gi };
  return {
    freeBytes: at.bytes ? at : free,
    freeInodes: free,
    countsReserved: false,
    step,
    unit: step.bytes < Gi ? Mi : Gi,
  };
}

function topolvmRules(claim: readonly Scope[]): Rules {
  const read = (key: string): Amount => amount(nearest(claim, key), 10, 0, 100);
  const inodes = nearest(claim, TOPOLVM.inodesThreshold);
  return {
    freeBytes: read(TOPOLVM.threshold),
    freeInodes: { share: inodes ? share(inodes, 0, 100) : 0.1, bytes: 0 },
    countsReserved: true,
    step: read(TOPOLVM.increase),
    unit: Gi,
  };
}

function nearest(scopes: readonly Scope[], key: string): Setting | undefined {
  for (const [kind, object] of scopes) {
    const value = object?.metadata.annotations?.[key]?.trim();
    if (object && value) return { value, from: `${key} of ${kind} ${object.metadata.name}` };
  }
  return undefined;
}

/** A mistyped limit would leave the claim to fill, or to grow to a more distant limit. */
function refuseUnknownKeys(scopes: readonly Scope[]): void {
  const known = Object.values(GROW);
  for (const [kind, object] of scopes) {
    const keys = Object.keys(object?.metadata.annotations ?? {});
    const key = keys.find((key) => /^stowage\.dev\/grow/i.test(key) && !known.includes(key));
    if (object && key)
      refuse(`${key} of ${kind} ${object.metadata.name}`, `is unknown. There are ${known.join(', ')}`);
  }
}

function amount(setting: Setting | undefined, percent: number, least: number, most: number): Amount {
  if (!setting) return { share: percent / 100, bytes: 0 };
  return setting.value.endsWith('%')
    ? { share: share(setting, least, most), bytes: 0 }
    : { share: 0, bytes: size(setting, ', or a share such as 20%') };
}

function share({ value, from }: Setting, least: number, most: number): number {
  const percent = Number(/^(\d{1,9}(?:\.\d{1,9})?) ?%$/.exec(value)?.[1]);
  if (percent >= least && percent <= most) return percent / 100;
  return refuse(from, `is ${quoted(value)}, but must be a share from ${least}% to ${most}%`);
}

function size({ value, from }: Setting, alternative = ''): number {
  const problem = sizeProblem(value);
  if (problem) refuse(from, problem);
  // Whoever writes a bare 80 does not mean bytes.
  if (bytesIn(value) < Mi)
    refuse(from, `is ${quoted(value)}, but must be a size of at least 1Mi${alternative}`);
  return bytesIn(value);
}

function pause(setting: Setting | undefined): number {
  if (!setting) return 0;
  const seconds = secondsIn(setting.value);
  if (seconds <= 168 * 3600) return seconds * 1000;
  return refuse(
    setting.from,
    `is ${quoted(setting.value)}, but must be a duration of up to 168h, such as 6h`,
  );
}

function refuse(from: string, problem: string): never {
  throw new InvalidAnnotation(`The annotation ${from} ${problem}`);
}
