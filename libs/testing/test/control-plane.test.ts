import { afterAll, expect, test } from '@jest/globals';
import { eventually, startCluster } from '@stowage/testing';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';

const cluster = await startCluster();
afterAll(() => cluster.stop());

function processesNaming(text: string) {
  const commandOf = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  return readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && commandOf(pid).includes(text));
}

test.each(['SIGKILL', 'Ctrl-C', 'an uncaught error'])(
  'nothing of a cluster is left after %s',
  async (end) => {
    const owner = spawn(
      process.execPath,
      ['--import=tsx', '--conditions=@stowage/source', 'libs/testing/test/fixtures/owner.ts'],
      {
        detached: true,
        stdio: ['pipe', 'pipe', 'ignore'],
      },
    );
    const folder = String(await once(owner.stdout, 'data')).trim();
    expect(processesNaming(folder).length).toBeGreaterThanOrEqual(3);

    if (end === 'an uncaught error') owner.stdin.write('\n');
    // A terminal signals the whole foreground group.
    else process.kill(end === 'Ctrl-C' ? -owner.pid! : owner.pid!, end === 'Ctrl-C' ? 'SIGINT' : 'SIGKILL');
    await eventually(() => expect([processesNaming(folder), existsSync(folder)]).toEqual([[], false]));
  },
);

test('kubectl refuses to run once its cluster is gone, and tries no other address', async () => {
  const brief = await startCluster({ controllerManager: false });
  await brief.stop();
  // With its own address, so that even a failure of this test reaches nothing else.
  await expect(brief.kubectl('get', 'namespaces', `--server=${brief.admin.server}`)).rejects.toThrow(
    /no such file/,
  );
});

test('the servers listen on loopback only', () => {
  const sockets = processesNaming(cluster.folder).flatMap(
    (pid) =>
      execFileSync('ls', ['-l', `/proc/${pid}/fd`])
        .toString()
        .match(/(?<=socket:\[)\d+/g) ?? [],
  );
  const listening = ['tcp', 'tcp6']
    .filter((table) => existsSync(`/proc/net/${table}`))
    .flatMap((table) => readFileSync(`/proc/net/${table}`, 'utf8').split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((columns) => columns[3] === '0A' && sockets.includes(columns[9]!));
  expect(listening.map((columns) => columns[1]!.split(':')[0])).toEqual(Array(3).fill('0100007F'));
});
