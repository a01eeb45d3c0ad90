// Copies the compiled libraries into `dist/`, which the root package exports. An installed package has no
// workspaces, so there they import each other through it: `@stowage/claims` becomes `stowage/claims`.
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ROOT } from '../workspace.ts';
import { LIBRARIES } from './names.ts';

const WORKSPACE_IMPORT = /(?<=(?:from |import\()["'])@stowage\//g;

await rm(join(ROOT, 'dist'), { recursive: true, force: true });
for (const library of LIBRARIES) {
  // Going by the source leaves out what the compiler once made of a file that is gone.
  const sources = await readdir(join(ROOT, 'libs', library, 'src'), { recursive: true });
  const outputs = sources
    .filter((source) => source.endsWith('.ts'))
    .flatMap((source) => ['.js', '.d.ts'].map((extension) => source.replace(/\.ts$/, extension)));
  for (const output of outputs) {
    const text = await readFile(join(ROOT, 'libs', library, 'dist', output), 'utf8');
    const target = join(ROOT, 'dist', library, output);
    await mkdir(dirname(target), { recursive: true });
    await writeFile(target, text.replace(WORKSPACE_IMPORT, 'stowage/'));
  }
}
