// `npm test`. The tests start, restart and restore control planes of their own, whose programs need Linux.
import { runningEngine } from './cluster/kind.ts';
import { attend, exitAfter, say } from './process.ts';
import { ROOT } from './workspace.ts';

// A copy, since node_modules holds programs that were built for this machine.
const IN_CONTAINER = `mkdir /stowage && cd /stowage &&
tar -C /checkout --exclude=node_modules --exclude=.nx -c . | tar -x && exec npm test -- "$@"`;

await exitAfter(async () => {
  const args = process.argv.slice(2);
  if (process.platform === 'linux') {
    return attend(['npm', 'run', '--silent', 'jest', '--', ...args, '--selectProjects', 'test']);
  }

  const engine = await runningEngine();
  if (!engine) throw new Error('The tests need Linux, or Docker or Podman to run it');
  say(`Running the tests in a Linux container, with ${engine}`);
  const places = [`--volume=${ROOT}:/checkout:ro`, '--volume=stowage-cache:/root/.cache'];
  return attend([
    engine,
    'run',
    '--rm',
    '--init',
    ...places,
    'docker.io/library/node:24',
    'sh',
    '-c',
    IN_CONTAINER,
    'sh',
    ...args,
  ]);
});
