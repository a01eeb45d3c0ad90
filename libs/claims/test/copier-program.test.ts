// The bundled program, as two processes.
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { spawn, type ChildProcess } from 'node:child_process';
import { on, once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { EXIT, FILES, type Progress, type Settings } from '../src/copier/contract.ts';
import { PROGRAM } from '../src/copier/program.generated.ts';
import { Connection } from '../src/copier/sender/connection.ts';
import { SAMPLE, STAGING, Volumes } from './copier/volumes.ts';

/** A loopback address of this process alone, so that fixed ports are free. */
const host = `127.${1 + (process.pid >> 16)}.${(process.pid >> 8) & 255}.${process.pid & 255}`;
const PORTS = { receiver: 7871, sender: 7872, tap: 7873, secondSender: 7874 };

let volumes: Volumes;
const running = new Map<ChildProcess, Promise<unknown>>();
beforeEach(() => {
  volumes = new Volumes();
  volumes.shell(SAMPLE);
  writeFileSync(volumes.at(FILES.program), PROGRAM);
  writeFileSync(volumes.at(FILES.key), 'the key of this move, and no other');
  writeFileSync(volumes.at(FILES.lastRound), '');
});
afterEach(async () => {
  for (const child of running.keys()) child.kill('SIGKILL');
  await Promise.all(running.values());
  running.clear();
  volumes.remove();
});

function start(role: Settings['role'], more: Partial<Settings> = {}, env = process.env) {
  const settings: Settings = {
    role,
    volume: role === 'sender' ? volumes.old : volumes.new,
    block: false,
    port: PORTS[role],
    listenOn: host,
    receiver: { host, port: PORTS.receiver },
    staging: STAGING,
    dropAttributes: [],
    wasBlank: false,
    ...more,
  };
  const child = spawn(process.execPath, [volumes.at(FILES.program), JSON.stringify(settings)], { env });
  let errors = '';
  child.stderr.on('data', (text) => (errors += text));
  const ended = once(child, 'close').then(([code]) => ({ code, errors: errors.trim() }));
  running.set(child, ended);
  const lines = on(createInterface({ input: child.stdout }), 'line', { close: ['close'] });

  /** The next line of progress that fits. */
  async function reports(fits: (progress: Progress) => boolean) {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const progress: Progress = JSON.parse(line.value[0]);
      if (fits(progress)) return progress;
    }
    throw new Error(`the ${role} has ended: ${(await ended).errors}`);
  }

  /** As a kubelet probes. */
  async function ready() {
    while (!(await isOpen(settings.port))) {
      if (child.exitCode !== null) throw new Error(`the ${role} has ended: ${(await ended).errors}`);
      await sleep(20);
    }
  }
  return { child, ended, reports, ready };
}

async function isOpen(port: number) {
  const socket = connect(port, host);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

async function startBoth(sending: Partial<Settings> = {}) {
  const receiver = start('receiver');
  await receiver.ready();
  return { receiver, sender: start('sender', sending) };
}

const orderLastRound = () => writeFileSync(volumes.at(FILES.lastRound), 'now');

async function expectToFinish(...both: ReturnType<typeof start>[]) {
  orderLastRound();
  for (const { ended } of both) expect(await ended).toEqual({ code: 0, errors: '' });
  expect(volumes.manifest('new')).toEqual(volumes.manifest('old'));
}

test('a tree is copied ahead, encrypted, and published after the last round', async () => {
  const wire: Buffer[] = [];
  const tap = createServer((from) => {
    const to = connect(PORTS.receiver, host);
    from.on('data', (data: Buffer) => wire.push(data));
    from
      .on('error', () => to.destroy())
      .pipe(to.on('error', () => from.destroy()))
      .pipe(from);
  }).listen(PORTS.tap, host);
  try {
    const { sender, receiver } = await startBoth({ receiver: { host, port: PORTS.tap } });
    await sender.reports(({ expectedSeconds }) => expectedSeconds !== undefined);
    await sender.ready();
    expect(readdirSync(volumes.new)).toEqual([STAGING]);
    volumes.shell('cd old; echo two >file; mv folder renamed');
    await expectToFinish(sender, receiver);
    const last = await sender.reports(({ last, phase }) => last && phase === 'done');
    expect([last.files, last.bytes]).toEqual([last.totalFiles, last.totalBytes]);
  } finally {
    tap.close();
  }
  const seen = Buffer.concat(wire);
  expect(seen.length).toBeGreaterThan(900_000);
  expect(['12345\n12346\n', 'user.colour'].filter((text) => seen.includes(text))).toEqual([]);
});

test('a wrong key is refused, and does not disturb the copy', async () => {
  const { sender, receiver } = await startBoth();
  await sender.ready();
  await expect(
    Connection.open({ host, port: PORTS.receiver }, Buffer.from('the key of another move'), { connectMs: 0 }),
  ).rejects.toMatchObject({ exitCode: EXIT.unsuitable });
  await expectToFinish(sender, receiver);
});

test('the bandwidth is capped', async () => {
  volumes.shell('head -c 4M /dev/urandom >old/random');
  const { sender } = await startBoth({ bytesPerSecond: 4 * 2 ** 20 });
  const { seconds } = await sender.reports(({ phase }) => phase === 'done');
  // Of nearly 5 MiB, the last batch of 1 MiB need not be waited for.
  expect(seconds).toBeGreaterThan(0.9);
});

test('a receiver that is told to stop erases what it wrote, and both end as interrupted', async () => {
  const { sender, receiver } = await startBoth();
  await sender.ready();
  receiver.child.kill('SIGTERM');
  expect(await receiver.ended).toEqual({ code: EXIT.interrupted, errors: 'it was stopped' });
  expect(await sender.ended).toEqual({ code: EXIT.interrupted, errors: 'the sender has lost the receiver' });
  expect(readdirSync(volumes.new)).toEqual([]);
});

test('a second sender takes the place of one that never hangs up', async () => {
  const { sender, receiver } = await startBoth();
  await sender.ready();
  sender.child.kill('SIGSTOP');
  volumes.shell('rm old/twin');
  const second = start('sender', { port: PORTS.secondSender });
  await second.ready();
  await expectToFinish(second, receiver);
});

test("both tell of someone's file that comes in mid-copy, which stays", async () => {
  const { sender, receiver } = await startBoth();
  await sender.ready();
  volumes.shell('echo theirs >new/ledger');
  orderLastRound();
  const refusal = { code: EXIT.notEmpty, errors: 'the new volume is not empty: it holds ledger' };
  expect([await sender.ended, await receiver.ended]).toEqual([refusal, refusal]);
  expect(readdirSync(volumes.new)).toEqual(['ledger']);
});

test('an image without Perl is unsuitable', async () => {
  expect(await start('receiver', {}, { PATH: volumes.old }).ended).toEqual({
    code: EXIT.unsuitable,
    errors: 'its image has no Perl',
  });
});
