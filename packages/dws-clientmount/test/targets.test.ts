import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createTarget, removeTarget } from '../src/mount/system/targets.ts';

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'stowage-targets-')));
afterAll(() => fs.rmSync(scratch, { recursive: true }));

/** A root that holds a folder, a full file, and symlinks to a folder, to a file and to nothing outside it. */
function site() {
  const base = fs.mkdtempSync(join(scratch, 'site-'));
  const [root, outside] = [join(base, 'root'), join(base, 'outside')];
  for (const folder of [root, join(root, 'folder'), outside, join(outside, 'folder')])
    fs.mkdirSync(folder, { mode: 0o755 });
  fs.writeFileSync(join(outside, 'file'), '');
  for (const folder of [root, join(root, 'folder')]) {
    fs.writeFileSync(join(folder, 'file'), 'precious');
    for (const name of ['', 'file', 'new']) fs.symlinkSync(join(outside, name), join(folder, `link-${name}`));
  }
  return { root, outside };
}

test('no way through symlinks makes or removes anything outside the root, and no file loses its bytes', async () => {
  const names = fc.array(fc.constantFrom('folder', 'file', 'new', 'link-', 'link-file', 'link-new'), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.asyncProperty(
    names,
    fc.constantFrom('file' as const, 'directory' as const),
    async (steps, type) => {
      const { root, outside } = site();
      const target = { root, path: join(root, ...steps) };
      const made = await createTarget(target, type).then(
        () => true,
        () => false,
      );
      if (made)
        expect([fs.realpathSync(target.path), fs.statSync(target.path).isFile()]).toEqual([
          target.path,
          type === 'file',
        ]);
      if (steps.every((step) => step === 'new')) expect(made).toBe(true);
      await removeTarget(target, type);

      expect(fs.readdirSync(outside, { recursive: true }).sort()).toEqual(['file', 'folder']);
      for (const file of ['file', 'folder/file'])
        expect(fs.readFileSync(join(root, file), 'utf8')).toBe('precious');
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a folder that anyone can change is refused, unless it is sticky', async () => {
  const { root } = site();
  const target = { root, path: join(root, 'folder/new') };
  fs.chmodSync(join(root, 'folder'), 0o777);
  await expect(createTarget(target, 'directory')).rejects.toThrow(
    'folder can be changed by others than root',
  );
  fs.chmodSync(join(root, 'folder'), 0o1777);
  await createTarget(target, 'directory');
  expect(fs.existsSync(target.path)).toBe(true);
});
