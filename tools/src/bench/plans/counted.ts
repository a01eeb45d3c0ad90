import { execute } from '@stowage/testing';
import { PLUGIN } from '../../workspace.ts';

/** It runs in the plugin's process, and ends its output with a line of its own. */
const COUNTER = `
  import { subscribe } from 'node:diagnostics_channel';
  let requests = 0;
  subscribe('http.client.request.start', () => requests++);
  process.on('exit', () => console.log(requests));`;

/** Runs the plugin with `-o json`. */
export async function counted(
  kubeconfig: string,
  ...args: string[]
): Promise<{ seconds: number; requests: number; outcomes: string[] }> {
  const began = performance.now();
  const counter = `--import=data:text/javascript,${encodeURIComponent(COUNTER)}`;
  const output = await execute(process.execPath, [
    counter,
    PLUGIN,
    ...args,
    '-ojson',
    `--kubeconfig=${kubeconfig}`,
  ]);
  const end = output.lastIndexOf('}') + 1;
  const { claims } = JSON.parse(output.slice(0, end)) as { claims: { outcome: string }[] };
  const seconds = (performance.now() - began) / 1000;
  return { seconds, requests: Number(output.slice(end)), outcomes: claims.map(({ outcome }) => outcome) };
}
