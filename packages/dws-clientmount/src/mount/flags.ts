import { durationFlag, isLabelKey, messageOf, namespaceName, type Flags } from '@stowage/reconcile';
import { resolve } from 'node:path';
import { FINALIZER } from '../api.ts';
import { splitOptions } from './spec/options.ts';
import { normalPath } from './spec/paths.ts';

const RANGE = { least: '100ms', most: '1h' };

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
    parse: nodeName,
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
    parse: (text) => {
      if (!text.includes('/') || !isLabelKey(text)) throw new RangeError('Expected DOMAIN/NAME.');
      return text;
    },
  },
  commandTimeout: durationFlag({ description: 'how long a command may take', default: '1m', ...RANGE }),
  checkInterval: durationFlag({ description: 'how often each mount is checked', default: '10s', ...RANGE }),
};

function nodeName(text: string): string {
  try {
    return namespaceName(text);
  } catch (cause) {
    throw new RangeError('Expected a name that a namespace can have, so without dots.', { cause });
  }
}

function parseFolder(text: string): string {
  const path = worded(() => normalPath(resolve(text)));
  // An unset variable would otherwise mean the working directory.
  if (text === '' || path === '/') throw new RangeError('Expected a folder other than /.');
  return path;
}

/** Makes a sentence of a problem with a field. */
function worded<T>(parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    throw new RangeError(`It ${messageOf(cause)}.`, { cause });
  }
}
