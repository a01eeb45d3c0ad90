import { execute } from '@stowage/testing';
import { PLUGIN } from '../workspace.ts';
import type { Setting } from './demo.ts';

/** Shows a command of the real plugin, whose arguments hold no spaces, and its output. */
export async function showPlugin({ print }: Setting, kubeconfig: string, command: string): Promise<void> {
  print(`  $ kubectl stowage ${command}`);
  const output = await execute(process.execPath, [
    PLUGIN,
    ...command.split(' '),
    `--kubeconfig=${kubeconfig}`,
  ]);
  for (const line of output.trimEnd().split('\n')) print(line && `    ${line}`);
}

export function showReport(setting: Setting, kubeconfig: string): Promise<void> {
  setting.print('\nWhat the demos have left');
  return showPlugin(setting, kubeconfig, 'report -A');
}
