import { messageOf, type Flag, type Flags } from '@stowage/reconcile';
import { resolve } from 'node:path';
import { FINALIZER } from '../api.ts';
import { splitOptions } from './spec/options.ts';
import { normalPath } from './spec/paths.ts';

const HOUR_SECONDS = 3600;

interface MountFlags {
  nodeName: string | undefined;
  mountRoot: string[] | undefined;
  stateDir: string | undefined;
  allowOption: string[] | undefined;
  finalizer: string;
  commandTimeout: number;
  checkInterval: number;
}

export const flags: Flags<MountFlags> = {
  nodeName: {
    description: 'serve the objects whose namespace and spec.node are both this',
    placeholder: 'name',
    required: true,
    default: undefined,
    parse: matching(/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/, 'a name that a namespace can have, so without dots'),
  },
  mountRoot: {
    description: 'mount only below this folder; may be repeated',
    placeholder: 'folder',
    required: true,
    default: undefined,
    parse: (text, previous = []) => [...previous, parseFolder(text)],
  },
  stateDir: {
    description: 'keep the record of mounts in this folder, which must outlast the daemon',
    placeholder: 'folder',
    required: true,
    default: undefined,
    parse: parseFolder,
  },
  allowOption: {
    description: 'also allow this mount option, as NAME or NAME=VALUE; may be repeated',
    placeholder: 'option',
    default: undefined,
    parse: (text, previous = []) => [...previous, ...worded(() => splitOptions(text))],
  },
  finalizer: {
    description: 'name of the finalizer; NNF expects nnf.cray.hpe.com/nnf_clientmount',
    placeholder: 'name',
    default: FINALIZER,
    parse: matching(/^[a-z\d]([a-z\d.-]*[a-z\d])?\/[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/, 'DOMAIN/NAME'),
  },
  commandTimeout: seconds('how long a command may take', 60),
  checkInterval: seconds('how often each mount is checked', 10),
};

function parseFolder(text: string): string {
  const path = worded(() => normalPath(resolve(text)));
  // An unset variable would otherwise mean the working directory.
  if (text === '' || path === '/') throw new RangeError('Expected a folder other than /.');
  return path;
}

function seconds(description: string, fallback: number): Flag<number> {
  return {
    description,
    placeholder: 'seconds',
    default: fallback,
    parse: (text) => {
      const [, number, unit] = /^(\d+(?:\.\d+)?)(s|m)?$/.exec(text.trim()) ?? [];
      const value = Number(number) * (unit === 'm' ? 60 : 1);
      if (value >= 0.1 && value <= HOUR_SECONDS) return value;
      throw new RangeError(`Expected from 0.1 to ${HOUR_SECONDS} seconds, as in 90, 90s or 2m.`);
    },
  };
}

function matching(pattern: RegExp, expected: string): (text: string) => string {
  return (text) => {
    if (!pattern.test(text)) throw new RangeError(`Expected ${expected}.`);
    return text;
  };
}

/** Makes a sentence of a complaint about a field. */
function worded<T>(parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    throw new RangeError(`It ${messageOf(cause)}.`, { cause });
  }
}
