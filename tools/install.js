// Installs node_modules if it is missing or older than the lockfile. It runs before any dependency exists.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  process.stderr.write(`Stowage needs Node.js 20.19 or later, and this is ${process.versions.node}.\n`);
  process.exit(1);
}

const root = new URL('..', import.meta.url);
const stamp = new URL('node_modules/.installed-lockfile', root);
const lockfile = createHash('sha256')
  .update(readFileSync(new URL('package-lock.json', root)))
  .digest('hex');

if (process.argv[2] === '--done') {
  // `npm pack` and `npx` run `prepare` too, and install nothing.
  if (['ci', 'install'].includes(process.env.npm_command ?? 'ci')) writeFileSync(stamp, lockfile);
} else if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== lockfile) {
  process.stderr.write('Installing dependencies\n');
  // No dependency needs its install script, and `prepare` builds more than the checkout's own commands use.
  const { status } = spawnSync('npm', ['ci', '--include=dev', '--ignore-scripts', '--loglevel=error'], {
    cwd: root,
    stdio: 'inherit',
  });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(stamp, lockfile);
}
