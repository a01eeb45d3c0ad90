import find from 'which';

/** The path of a program, by default from `PATH`. */
export function which(program: string, path?: string): string | undefined {
  return find.sync(program, { path, nothrow: true }) ?? undefined;
}
