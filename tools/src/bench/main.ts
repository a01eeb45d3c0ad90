import { Argument, Command, InvalidArgumentError } from 'commander';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { exitAfter, say } from '../process.ts';
import { acknowledging } from './acknowledging.ts';
import { decorating } from './decorating.ts';
import type { Settings } from './figures.ts';
import { growing, measuring } from './kubelets/measuring.ts';
import { listing } from './listing.ts';
import { moving } from './moves/moving.ts';
import { VOLUMES } from './moves/volumes.ts';
import { batching, planning } from './plans/planning.ts';
import { repairing } from './repairing.ts';
import { returning } from './returning.ts';
import { rushing } from './rushing.ts';
import { soaking } from './soak/soaking.ts';
import { waiting } from './waiting.ts';

const BENCHMARKS = {
  autogrow: growing,
  batch: batching,
  clientmounts: acknowledging,
  decorator: decorating,
  homes: returning,
  kubelets: measuring,
  list: listing,
  moves: moving,
  plans: planning,
  repair: repairing,
  rest: waiting,
  rush: rushing,
  soak: soaking,
};
type Name = keyof typeof BENCHMARKS;

const command = new Command('npm run bench --')
  .description(
    'Measures the real bins on a real control plane. It needs Linux, an otherwise idle machine, and root for moves and batch',
  )
  .addArgument(new Argument('[benchmarks...]', 'default: all').choices(Object.keys(BENCHMARKS)))
  .option('--runs <number>', 'of each measurement', count, 3)
  .option('--sizes <list>', 'numbers of objects', (list) => list.split(',').map(count), [1000, 10_000])
  .option('--users <list>', 'numbers of users in a rush', (list) => list.split(',').map(count), [100, 1000])
  .option('--minutes <number>', 'of the soak', count, 10)
  .option(
    '--peer <command>',
    'a shell command that acknowledges ClientMounts in $KUBECONFIG; may be repeated',
    (peer, peers: string[]) => [...peers, peer],
    [],
  )
  .option('--crds <path>', 'CRDs for all contestants to use in place of ours, as a file or folder')
  .option('--volumes <list>', `to move: ${Object.keys(VOLUMES).join(', ')}`, volumeNames, ['mixed'])
  .option('--release-bin <path>', "the first release's kubectl-stowage-migrate.js, to move them too", file)
  .parse();

await exitAfter(async () => {
  for (const name of (command.args.length > 0 ? command.args : Object.keys(BENCHMARKS)) as Name[]) {
    say(`\n== ${name}`);
    await BENCHMARKS[name](command.opts<Settings>());
  }
  return 0;
});

function count(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text.trim()))
    throw new InvalidArgumentError('Expected a whole number from 1 to 999999.');
  return Number(text);
}

function volumeNames(list: string): string[] {
  const names = [...new Set(list.split(','))];
  if (!names.every((name) => Object.hasOwn(VOLUMES, name)))
    throw new InvalidArgumentError(`Expected some of ${Object.keys(VOLUMES).join(', ')}.`);
  return names;
}

function file(path: string): string {
  if (!existsSync(path)) throw new InvalidArgumentError('There is no such file.');
  return resolve(path);
}
