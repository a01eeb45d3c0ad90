/** Hears the first SIGTERM or SIGINT. A second one ends the process at once. */
export function onInterrupt(listener: (signal: string) => void): void {
  const first = (signal: string): void => {
    process.off('SIGTERM', first).off('SIGINT', first);
    listener(signal);
  };
  process.on('SIGTERM', first).on('SIGINT', first);
}

export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}
