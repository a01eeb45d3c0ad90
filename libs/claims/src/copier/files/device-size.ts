import { execFileSync } from 'node:child_process';

export function deviceSize(device: string): number {
  return Number(execFileSync('blockdev', ['--getsize64', device], { encoding: 'utf8' }));
}
