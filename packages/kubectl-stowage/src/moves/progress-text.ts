import type { Progress } from '@stowage/claims';
import { sizeText } from '@stowage/kubelet-stats';
import { durationText } from '@stowage/reconcile';

/** What a cut-over takes beyond its last round, for a pod that stops and starts at once. */
const CUT_OVER_SECONDS = 5;

/** A file costs about as much time as this many bytes do. */
const FILE_BYTES = 64 * 1024;

export function expectedDowntimeOf({ expectedSeconds }: Progress): number | undefined {
  return expectedSeconds === undefined ? undefined : Math.ceil(expectedSeconds) + CUT_OVER_SECONDS;
}

/** To a tenth of a second, if it is short. */
export function timeText(seconds: number): string {
  return durationText(Number(seconds.toFixed(seconds < 60 ? 1 : 0)));
}

/** `Round 1: 412Mi of 1.2Gi, 20,114 of 50,016 files, 98Mi/s, 8s left`. */
export function progressText(progress: Progress): string {
  const { round, last, phase, files, totalFiles, bytes, totalBytes, seconds } = progress;
  const name = last ? 'Last round' : `Round ${round}`;
  const count = (amount: number): string => amount.toLocaleString('en');
  if (phase === 'scanning') return `${name}: looking for changes`;
  if (phase === 'done') {
    const what = totalFiles > 0 ? ` in ${count(files)} ${files === 1 ? 'file' : 'files'}` : '';
    return `${name}: ${bytes + files > 0 ? `verified ${sizeText(bytes)}${what}` : 'nothing to copy'}, in ${timeText(seconds)}`;
  }
  const share = (bytes + files * FILE_BYTES) / (totalBytes + totalFiles * FILE_BYTES);
  const parts = [
    `${sizeText(bytes)} of ${sizeText(totalBytes)}`,
    totalFiles > 0 && `${count(files)} of ${count(totalFiles)} files`,
    `${sizeText(bytes / seconds)}/s`,
    share > 0 && share < 1 && `${durationText(Math.ceil(seconds / share - seconds))} left`,
  ];
  return `${name}: ${parts.filter(Boolean).join(', ')}`;
}
