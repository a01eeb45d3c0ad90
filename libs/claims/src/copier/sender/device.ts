import { constants, openSync } from 'node:fs';
import { Failure } from '../contract.ts';
import { deviceSize } from '../files/device-size.ts';
import { copyBlocks, type Sums } from './blocks.ts';
import type { Source } from './round.ts';

export function deviceSource(device: string): Source {
  // The workload may write past the page cache, which would then show us old data.
  const descriptor = openSync(device, constants.O_RDONLY | constants.O_DIRECT);
  const sums: Sums = [];
  return {
    showsChanges: false,
    async copy(round) {
      const size = deviceSize(device);
      Object.assign(round.progress, { phase: 'copying', totalBytes: size });
      round.push({ type: 'fit', bytes: size });
      if ((await copyBlocks(round, { descriptor, size }, { path: '', sums })) !== size)
        throw new Failure('the old volume ends before its size');
    },
  };
}
