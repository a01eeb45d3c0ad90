import { printable, table } from '@stowage/reconcile';

const PIPE_MS = 10_000;
const CLEAR_LINE = '\r\x1b[K';

/** Where a person reads what a move does. */
export interface Screen {
  /** A line that stays. */
  print: (line: string) => void;
  /** A line that the next replaces on a terminal. A pipe gets one every few seconds. */
  show: (line: string) => void;
}

export function screenOn(stream: Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'write'>): Screen {
  let shownAt = -Infinity;
  const print = (line: string): void => {
    stream.write(`${stream.isTTY ? CLEAR_LINE : ''}${printable(line)}\n`);
  };
  return {
    print,
    show(line) {
      // A line that wraps could not be replaced.
      const [fitted] = table([[line]], { columns: [{ weight: 1 }], width: (stream.columns || 80) - 1 });
      if (stream.isTTY) stream.write(`${CLEAR_LINE}${fitted ?? ''}`);
      else if (line && performance.now() - shownAt >= PIPE_MS) {
        shownAt = performance.now();
        print(line);
      }
    },
  };
}
