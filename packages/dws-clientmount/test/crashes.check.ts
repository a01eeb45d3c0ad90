// The explorer crashes a controller after its API writes. This does so after the mounter's commands as well.
import { afterAll, afterEach, beforeEach, expect, test } from '@jest/globals';
import { eventually, type Tethered } from '@stowage/testing';
import { readFile } from 'node:fs/promises';
import type { Mount } from '../src/api.ts';
import { mount, OWNED, readyIn, volume } from './fixtures.ts';
import { startSite, type Node } from './node/node.ts';

const { cluster, addNode } = await startSite();
afterAll(() => cluster.stop());

let node: Node;
let ending: boolean;
beforeEach(async () => {
  [node, ending] = [await addNode(), false];
});
afterEach(() => {
  ending = true;
  return node.stop();
});

// No timed check may add a step.
const FLAGS = ['--check-interval=3600'];

interface Life {
  entry: Mount;
  fileSystem: string;
  movesTo?: string;
}

const LIVES: Record<string, Life> = {
  lustre: { entry: mount(OWNED), fileSystem: 'tmpfs' },
  xfs: { entry: volume('xfs', 'vg/lv'), fileSystem: 'xfs', movesTo: 'b' },
  gfs2: { entry: volume('gfs2', 'shared/lv'), fileSystem: 'xfs' },
  raw: { entry: volume('none', 'vg/lv', OWNED), fileSystem: 'tmpfs' },
};

test.each(Object.entries(LIVES))(
  'the life of a %s mount ends the same, whichever command or write the daemon is killed after',
  async (_, life) => {
    for (const group of ['vg', 'shared']) await node.addVolume(`${group}/lv`);
    await node.hook('lvchange', '[ "$2" != n ] || stat -Lc %u:%g /dev/mapper/*-lv > "$STAGE/owner"');
    let daemon = await node.start(...FLAGS);
    const clean = await live(life);
    const steps = [
      ...(await node.commands()).map((command, i) => ({ step: command, arm: () => killAfterCommand(i + 1) })),
      ...node.proxy.writes
        .filter(({ resource }) => resource === 'clientmounts')
        .map((_, i) => ({
          step: `write ${i + 1}`,
          arm: () => killAfterWrite(i + 1, daemon),
        })),
    ];
    expect(steps.length).toBeGreaterThan(8);

    for (const { step, arm } of steps) {
      const disarm = await arm();
      let killed = false;
      const revival = daemon.exited.then(async () => {
        killed = true;
        await disarm();
        if (!ending) daemon = await node.start(...FLAGS);
      });
      expect({ step, states: await live(life) }).toEqual({ step, states: clean });
      await eventually(() => expect({ step, killed }).toEqual({ step, killed: true }));
      await revival;
    }
  },
);

async function killAfterCommand(count: number) {
  const last = (await node.commands()).length + count;
  return node.hook('after', `[ "$(wc -l < "$STAGE/commands")" -ne ${last} ] || kill -KILL $PPID`);
}

/** The server has stored the write, and the daemon never hears of it. */
function killAfterWrite(count: number, daemon: Tethered) {
  const last = node.proxy.writes.length + count;
  node.proxy.onAnswer = (request) => {
    const isLast = request === node.proxy.writes[last - 1];
    if (isLast) void daemon.stop('SIGKILL');
    return isLast;
  };
  return () => (node.proxy.onAnswer = () => false);
}

/** Resolves to the object's state at each stage, having checked the node's. */
async function live({ entry, fileSystem, movesTo }: Life) {
  const states: unknown[] = [];
  const at = (path: string) => [{ ...entry, mountPath: `${node.root}/${path}` }];
  const expectOnly = async (path: string) => {
    expect(await node.mounts()).toEqual([`${path} ${fileSystem}`]);
    const { metadata, status } = (await node.get('job'))!;
    states.push([metadata.finalizers, status, await node.remains(), await node.sh(`stat -c %u:%g ${path}`)]);
  };

  await node.mounted('job', at('a'));
  await expectOnly('a');
  if (movesTo) {
    await node.edit('job', { mounts: at(movesTo) });
    // The old "ready" is withdrawn before the new mount is made, so the next one is the new entry's.
    await eventually(async () => (await node.mounts()).includes(`${movesTo} ${fileSystem}`));
    await node.reports('job', readyIn('mounted'));
    await expectOnly(movesTo);
  }
  await node.deleted('job');
  expect([await node.mounts(), await node.remains(), await node.sh('ls')]).toEqual([[], [], '']);
  states.push(await readFile(`${node.stage}/owner`, 'utf8').catch(() => ''));
  return states;
}
