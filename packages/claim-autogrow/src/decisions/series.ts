import { isSample, type Sample, type Usage } from '@stowage/kubelet-stats';

const SUSTAINED_OVER_MS = 30 * 60_000;

/** How much more is in use with each millisecond: between the last two samples, and on average. */
export interface Rate {
  recent: number;
  sustained: number;
}

/** What a kubelet has said of one pod's mount. Moments are by `performance.now()`, never by the node's clock. */
export interface Series {
  answer: Usage;
  /** When the kubelet was last asked, and replied. */
  askedAt: number;
  sample: Sample | undefined;
  /** A kubelet repeats a sample for a minute or two. All that is sure is that it did not yet have this one then. */
  takenAfter: number;
  /** For how long the sustained rates have been averaged. */
  spanMs: number;
  bytes: Rate;
  inodes: Rate;
}

const STILL: Rate = { recent: 0, sustained: 0 };

export const UNASKED: Series = {
  answer: {},
  askedAt: -Infinity,
  sample: undefined,
  takenAfter: -Infinity,
  spanMs: 0,
  bytes: STILL,
  inodes: STILL,
};

export function withAnswer(series: Series | undefined, answer: Usage, askedAt: number): Series {
  const old = series ?? UNASKED;
  if (answer.node !== undefined) return { ...old, answer };
  if (!isSample(answer) || answer.time === old.sample?.time) return { ...old, answer, askedAt };

  const next = { ...old, answer, askedAt, sample: answer, takenAfter: old.askedAt };
  // A clock that is wrong still measures the time between two of its own samples, unless it was set back.
  const gapMs = old.sample ? Date.parse(answer.time) - Date.parse(old.sample.time) : 0;
  if (gapMs <= 0) return next;
  const spanMs = Math.min(old.spanMs + gapMs, SUSTAINED_OVER_MS);
  const rate = ({ sustained }: Rate, now = 0, before = now): Rate => {
    const recent = (now - before) / gapMs;
    const average = sustained + (recent - sustained) * Math.min(1, gapMs / spanMs);
    return { recent: Math.max(recent, 0), sustained: Math.max(average, 0) };
  };
  return {
    ...next,
    spanMs,
    bytes: rate(old.bytes, answer.usedBytes, old.sample?.usedBytes),
    inodes: rate(old.inodes, answer.inodesUsed, old.sample?.inodesUsed),
  };
}
