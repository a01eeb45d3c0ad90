// Usage: node copier.mjs SETTINGS. The sender reads the old volume, and the receiver fills the new one.
import { opendirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { asFailure, EXIT, Failure, FILES, type Settings } from './contract.ts';
import { matching } from './files/attributes.ts';
import { SystemCalls } from './files/system-calls.ts';
import { deviceTarget } from './receiver/device.ts';
import { Entries } from './receiver/entries.ts';
import { giveUp, serve } from './receiver/serve.ts';
import { Staging } from './receiver/staging.ts';
import { Connection } from './sender/connection.ts';
import { deviceSource } from './sender/device.ts';
import { copyInRounds } from './sender/rounds.ts';
import { Stamps } from './sender/stamps.ts';
import { Tree } from './sender/tree.ts';

const [, program = '', json = ''] = process.argv;
const beside = (file: string): string => join(dirname(program), file);
const STOPPED = new Failure('it was stopped', EXIT.interrupted);

async function runSender(settings: Settings): Promise<void> {
  const { volume, block, port, listenOn, receiver, bytesPerSecond } = settings;
  if (!receiver) throw new Failure('it has no receiver');
  process.on('SIGTERM', () => fail(STOPPED));
  if (!block) requireReadable(volume);
  const source = block ? deviceSource(volume) : new Tree(volume, new Stamps(volume), new SystemCalls());
  const connection = await Connection.open(receiver, readFileSync(beside(FILES.key)), { bytesPerSecond });
  const readiness = createServer((probe) => probe.destroy());
  await copyInRounds(source, connection, (progress) => {
    process.stdout.write(`${JSON.stringify(progress)}\n`);
    if (progress.expectedSeconds !== undefined && !readiness.listening) readiness.listen(port, listenOn);
  });
}

/** Under SELinux, a volume that another pod has mounted may be closed to all others. */
function requireReadable(volume: string): void {
  try {
    opendirSync(volume).closeSync();
  } catch (error) {
    throw new Failure(`the sender cannot read the old volume: ${asFailure(error).message}`, EXIT.unsuitable);
  }
}

async function runReceiver(settings: Settings): Promise<void> {
  const { volume, block, port, listenOn, staging, dropAttributes, wasBlank } = settings;
  const target = block
    ? deviceTarget(volume, wasBlank)
    : new Staging(volume, staging, new Entries(new SystemCalls(), matching(dropAttributes)));
  process.on('SIGTERM', () => fail(giveUp(target, STOPPED)));
  await serve(target, { port, listenOn, key: readFileSync(beside(FILES.key)), isLastRoundDue });
}

/** The file can be missing for a moment while the kubelet replaces it. */
function isLastRoundDue(): boolean {
  return Boolean(statSync(beside(FILES.lastRound), { throwIfNoEntry: false })?.size);
}

function fail(error: unknown): never {
  const { message, exitCode } = asFailure(error);
  process.stderr.write(`${message.replaceAll('\n', ' ')}\n`);
  process.exit(exitCode);
}

// Otherwise the heap may grow to four times the size of the records.
setFlagsFromString('--heap-growing-percent=30');
process.on('uncaughtException', fail);
const settings = JSON.parse(json) as Settings;
await (settings.role === 'sender' ? runSender : runReceiver)(settings).catch(fail);
process.exit(0);
