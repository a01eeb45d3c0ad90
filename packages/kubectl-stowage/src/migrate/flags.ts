import {
  bytesOf,
  copierFlags,
  isLarger,
  sizeProblem,
  VolumeAttributesClass,
  type CopierValues,
} from '@stowage/claims';
import { Namespace, namespaceName, StorageClass, type Flags } from '@stowage/reconcile';

export interface MigrateFlags extends CopierValues {
  namespace: string | undefined;
  toClass: string | undefined;
  size: string | undefined;
  toAttributesClass: string | undefined;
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
  dryRun: { description: 'check the move, show its plan, and change nothing', default: false },
  yes: { description: 'do not ask', short: 'y', default: false },
  abort: { description: 'take an unfinished move back to the old volume', default: false },
  ...copierFlags,
  copyNamespace: {
    ...copierFlags.copyNamespace,
    completes: Namespace,
    description: "namespace of the copying Job; it must admit pods that run as root (default: the claim's)",
  },
};
