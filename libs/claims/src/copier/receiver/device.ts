import { spawnSync } from 'node:child_process';
import { fsyncSync, openSync } from 'node:fs';
import { EXIT, Failure } from '../contract.ts';
import { deviceSize } from '../files/device-size.ts';
import { writePages } from './pages.ts';
import type { Target } from './target.ts';

const NOTHING_FOUND = 2;

export function deviceTarget(device: string, wasBlank: boolean): Target {
  const descriptor = openSync(device, 'r+');
  if (!wasBlank) requireBlank(device);
  return {
    apply(changes) {
      for (const change of changes) {
        if (change.type === 'write' && !writePages(descriptor, change))
          throw new Failure(`the copy differs at byte ${change.offset}`);
        if (change.type === 'fit' && deviceSize(device) < change.bytes)
          throw new Failure(
            `the new volume has ${deviceSize(device)} bytes, and the old one ${change.bytes}`,
          );
        if (change.type === 'sync' || change.type === 'publish') fsyncSync(descriptor);
      }
    },
  };
}

/** A new device need not read as zeros, so this asks what a kubelet asks before it formats one. */
function requireBlank(device: string): void {
  const { status, stdout, error } = spawnSync('blkid', ['--probe', device], { encoding: 'utf8' });
  if (error) throw error;
  if (status !== NOTHING_FOUND)
    throw new Failure(`the new volume is not empty: ${stdout.trim()}`, EXIT.notEmpty);
}
