// Copies the compiled libraries into `dist/`, which the root package exports. An installed package has no
// workspaces, so there they import each other by path.
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { ROOT } from '../workspace.ts';
import { LIBRARIES } from './names.ts';

const DIST = join(ROOT, 'dist');
const WORKSPACE_IMPORT = /(?<=(?:from |import\()["'])@stowage\/(\w+)/g;

await rm(DIST, { recursive: true, force: true });
for (const library of LIBRARIES) {
  // Going by the source leaves out what the compiler once made of a file that is gone.
  const sources = await readdir(join(ROOT, 'libs', library, 'src'), { recursive: true });
  const outputs = sources
    .filter((source) => source.endsWith('.ts'))
    .flatMap((source) => ['.js', '.d.ts'].map((extension) => source.replace(/\.ts$/, extension)));
  for (const output of outputs) {
    const text = await readFile(join(ROOT, 'libs', library, 'dist', output), 'utf8');
    const target = join(DIST, library, output);
    await mkdir(dirname(target), { recursive: true });
    await writeFile(
      target,
      text.replace(WORKSPACE_IMPORT, `${relative(dirname(target), DIST)}/$1/workspace.js`),
    );
  }
}
