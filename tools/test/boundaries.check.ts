import { expect, test } from '@jest/globals';
import { execute } from '@stowage/testing';
import { ROOT } from '../src/workspace.ts';

// Without Nx's graph its rule passes anything, so this goes the way that `npm run lint` does.
await execute('npx', ['nx', 'show', 'projects'], { cwd: ROOT });

// With types, eslint would read the file from the disk.
const LINT = `
  import { ESLint } from 'eslint';
  import { configs } from 'typescript-eslint';
  const [, filePath, code] = process.argv;
  const [{ messages }] = await new ESLint({ overrideConfig: configs.disableTypeChecked }).lintText(code, { filePath });
  for (const { message } of messages) console.log(message);`;

test.each([
  ['packages/nuxeo-pvc/src/main.ts', '@stowage/volume-decorator/commands', /tagged with "controller"/],
  ['libs/claims/src/core/spec.ts', '../owned/policy.ts', /The layers are, in order/],
])('%s may not import %s', async (file, specifier, complaint) => {
  expect(
    await execute(process.execPath, ['--input-type=module', '--eval', LINT, file, `import '${specifier}';`], {
      cwd: ROOT,
    }),
  ).toMatch(complaint);
});
