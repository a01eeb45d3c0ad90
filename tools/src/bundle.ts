// Usage: bundle.ts ENTRY OUTPUT. Makes one self-contained executable, which needs half the memory of its modules.
import { build } from 'esbuild';
import { chmod } from 'node:fs/promises';
import { trimClientNode } from './trim-client-node.ts';

const [entry, outfile] = process.argv.slice(2);
if (!entry || !outfile) throw new Error('Usage: bundle.ts ENTRY OUTPUT');

await build({
  entryPoints: [entry],
  outfile,
  bundle: true,
  minifyWhitespace: true,
  minifySyntax: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  conditions: ['@stowage/source', 'module'],
  plugins: [trimClientNode],
  logLevel: 'warning',
  banner: {
    js: [
      '#!/usr/bin/env node',
      // Bundled CommonJS modules still require Node's own.
      "import { createRequire as bundleRequire } from 'node:module';",
      'const require = bundleRequire(import.meta.url);',
      // On Node 24, dependencies' deprecation warnings would break up the JSON log.
      'process.noDeprecation = true;',
    ].join('\n'),
  },
});
await chmod(outfile, 0o755);
