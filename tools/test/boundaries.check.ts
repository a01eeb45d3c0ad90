import { expect, test } from '@jest/globals';
import { execute } from '@stowage/testing';
import { ROOT } from '../src/workspace.ts';

// Without Nx's graph its rule passes anything, so this goes the way that `npm run lint` does.
await execute('npx', ['nx', 'show', 'projects'], { cwd: ROOT });

test.each([
  ['packages/nuxeo-pvc/src/main.ts', '@stowage/volume-decorator/commands', /tagged with "controller"/],
  ['libs/claims/src/core/spec.ts', '../owned/policy.ts', /The layers are, in order/],
])('%s may not import %s', async (file, specifier, complaint) => {
  const args = ['eslint', '--stdin', `--stdin-filename=${file}`];
  await expect(execute('npx', args, { cwd: ROOT, input: `import '${specifier}';` })).rejects.toThrow(
    complaint,
  );
});
