import { isSample, type Sample, type Usage } from '@stowage/kubelet-stats';

const AVERAGE_OVER_MS = 30 * 60_000;

/** How much more is in use with each millisecond. */
export interface Rate {
  /** Between the last two samples. */
  recent: number;
  /** The rate before was less than half of that, or unknown. It may be one large file. */
  isJump: boolean;
  /** The lowest that has been seen. It speaks for a steady writer while the average still rises from 0. */
  least: number;
  average: number;
}

/** What a kubelet has said of one pod's mount. Moments are by `performance.now()`, never by the node's clock. */
export interface Series {
  answer: Usage;
  /** When the kubelet was last asked, and replied. */
  askedAt: number;
  sample?: Sample;
  /** A kubelet repeats a sample for a minute or two. All that is sure is that it did not yet have this one then. */
  takenAfter: number;
  bytes?: Rate;
  inodes?: Rate;
}

export const UNASKED: Series = { answer: {}, askedAt: -Infinity, takenAfter: -Infinity };

export function withAnswer(series: Series | undefined, answer: Usage, askedAt: number): Series {
  const old = series ?? UNASKED;
  if (answer.node !== undefined) return { ...old, answer };
  if (!isSample(answer) || answer.time === old.sample?.time) return { ...old, answer, askedAt };

  // A clock that is wrong still measures the time between two of its own samples, unless it was set back.
  const gapMs = old.sample ? Date.parse(answer.time) - Date.parse(old.sample.time) : 0;
  const next = (rate: Rate | undefined, now = 0, before = now): Rate | undefined =>
    gapMs > 0 ? rateAfter(rate, (now - before) / gapMs, gapMs) : rate;
  return {
    answer,
    askedAt,
    sample: answer,
    takenAfter: old.askedAt,
    bytes: next(old.bytes, answer.usedBytes, old.sample?.usedBytes),
    inodes: next(old.inodes, answer.inodesUsed, old.sample?.inodesUsed),
  };
}

function rateAfter(old: Rate | undefined, change: number, gapMs: number): Rate {
  const [recent, average] = [Math.max(change, 0), old?.average ?? 0];
  return {
    recent,
    isJump: recent > 2 * (old?.recent ?? 0),
    least: Math.min(recent, old?.least ?? recent),
    average: Math.max(average + (change - average) * Math.min(1, gapMs / AVERAGE_OVER_MS), 0),
  };
}
