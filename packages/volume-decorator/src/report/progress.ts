const FIRST_MS = 500;
const EVERY_MS = 100;
const CLEAR = '\r\u001b[K';

export interface Progress {
  show: (text: string) => void;
  /** Leaves no trace. */
  end: () => void;
}

/** One line that changes in place. It appears only on a terminal, and only once there is a wait. */
export function startProgress(stream: Pick<NodeJS.WriteStream, 'isTTY' | 'write'>): Progress {
  let [latest, shown] = ['Reading the cluster', ''];
  const draw = (): void => {
    if (latest !== shown) stream.write(`${CLEAR}${latest}...`);
    shown = latest;
    timer = setTimeout(draw, EVERY_MS);
  };
  let timer = stream.isTTY && process.env['TERM'] !== 'dumb' ? setTimeout(draw, FIRST_MS) : undefined;
  return {
    show: (text) => {
      latest = text;
    },
    end: () => {
      clearTimeout(timer);
      if (shown) stream.write(CLEAR);
    },
  };
}
