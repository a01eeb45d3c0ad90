import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** Without npm's folders, where a wrapper of the same name would find itself. */
export function pathFolders(env: NodeJS.ProcessEnv): string[] {
  return (env['PATH'] ?? '')
    .split(delimiter)
    .filter((folder) => folder && !folder.endsWith('node_modules/.bin'));
}

/** The path of a program, by default from `PATH`. */
export function which(
  program: string,
  folders: readonly string[] = pathFolders(process.env),
): string | undefined {
  return folders.map((folder) => resolve(folder, program)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
