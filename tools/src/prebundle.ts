import { build } from 'esbuild';
import { rename } from 'node:fs/promises';
import { trimClientNode } from './trim-client-node.ts';

/** The parts that the libraries use of these packages. Jest takes seconds per test file to load their many modules. */
const PARTS = { '@kubernetes/client-node': '{ KubeConfig }', typebox: '*', execa: '{ execa }' };

/** Jest's global setup. Its `moduleNameMapper` points at the results. */
export default async function prebundle({ rootDir }: { rootDir: string }): Promise<void> {
  for (const [name, part] of Object.entries(PARTS)) {
    const path = `${rootDir}/node_modules/.cache/stowage/${name}.mjs`;
    // Another run of jest may be reading it.
    const draft = `${path}.${process.pid}`;
    await build({
      stdin: { contents: `export ${part} from '${name}';`, resolveDir: rootDir },
      outfile: draft,
      bundle: true,
      platform: 'node',
      format: 'esm',
      plugins: [trimClientNode],
      banner: {
        js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
      },
    });
    await rename(draft, path);
  }
}
