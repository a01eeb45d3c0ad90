import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { CONTROLLER_NAMES } from '../workspace.ts';
import { CHARTS } from './clone.ts';
import { generatedFiles } from './files.ts';

const files = await generatedFiles();
for (const name of CONTROLLER_NAMES) await rm(`${CHARTS}${name}/generated`, { recursive: true, force: true });
for (const [path, text] of Object.entries(files)) {
  await mkdir(dirname(CHARTS + path), { recursive: true });
  await writeFile(CHARTS + path, text);
}
