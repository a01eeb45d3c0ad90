import { readdirSync, readFileSync } from 'node:fs';
import { usageOf } from '../figures.ts';

const SAMPLE_MS = 250;

/** Samples the cluster's copiers. The function that this returns ends that, and gives the larger peak in MiB. */
export function watchCopierMemory(): () => number {
  let peakMiB = 0;
  const timer = setInterval(() => {
    for (const pid of readdirSync('/proc').map(Number).filter(Boolean)) {
      try {
        const [, program] = readFileSync(`/proc/${pid}/cmdline`, 'utf8')
          .split('\0')
          .filter((word) => !word.startsWith('-'));
        if (program?.endsWith('/copier.mjs')) peakMiB = Math.max(peakMiB, usageOf(pid).peakMiB || 0);
      } catch {
        // The process has ended.
      }
    }
  }, SAMPLE_MS);
  return () => {
    clearInterval(timer);
    if (peakMiB === 0) throw new Error('No copier was seen');
    return peakMiB;
  };
}
