// Usage: embed.ts ENTRY OUTPUT. Bundles a program into a module that exports its text, for a library that hands it to pods.
import { build } from 'esbuild';
import { writeFile } from 'node:fs/promises';

const [entry, outfile] = process.argv.slice(2);
if (!entry || !outfile) throw new Error('Usage: embed.ts ENTRY OUTPUT');

const { outputFiles } = await build({
  entryPoints: [entry],
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  write: false,
});
await writeFile(outfile, `export const PROGRAM: string = ${JSON.stringify(outputFiles[0]?.text)};\n`);
