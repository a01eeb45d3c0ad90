import { afterAll, afterEach, beforeEach, expect } from '@jest/globals';
import { eventually } from '@stowage/testing';
import { rm, writeFile } from 'node:fs/promises';
import { startSite, type Node } from '../node/node.ts';

const site = await startSite();
export const { cluster } = site;
afterAll(() => cluster.stop());

/** The running test's own. */
export let node: Node;
beforeEach(async () => {
  node = await site.addNode();
});
afterEach(() => node.stop());

export const at = (path: string) => ({ mountPath: `${node.root}/${path}` });
export const ran = async (start: string | RegExp) =>
  (await node.commands()).filter((command) =>
    typeof start === 'string' ? command.startsWith(`${start} `) : start.test(command),
  );
export const expectNothingLeft = async () =>
  expect([await node.mounts(), await node.remains()]).toEqual([[], []]);
export const readiness = ({ mounts }) => mounts.map(({ state, ready }) => `${state} ${ready}`);

/** Waits until the daemon has looked at a mount twice more, and so has made a whole pass. */
export async function checkedAgain(path: string) {
  const checks = async () => (await ran('stat')).filter((command) => command.endsWith(`/${path}`)).length;
  const before = await checks();
  await eventually(async () => (await checks()) >= before + 2);
}

/** Keeps a mount busy, as a job's process does. */
export async function occupy(path: string) {
  const user = node.spawn([
    'sh',
    '-c',
    'cd "$1" && echo in && exec sleep infinity',
    'sh',
    at(path).mountPath,
  ]);
  await eventually(() => user.output().includes('in'));
  return user;
}

/** Makes a command wait until it is let go. In a session of its own, it outlives the daemon's SIGKILL. */
export async function hang(command: string, { unkillable = false, on = '' } = {}) {
  const gate = `${node.stage}/gate-${command}`;
  await writeFile(gate, '');
  const wait = `${unkillable ? 'setsid ' : ''}sh -c 'while [ -e ${gate} ]; do sleep 0.1; done'`;
  await node.hook(command, `case "$*" in *${on}*) ${wait} ;; esac`);
  return () => rm(gate);
}
