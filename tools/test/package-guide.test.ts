import { expect, test } from '@jest/globals';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ROOT } from '../src/workspace.ts';
import { run } from './package/outside.ts';

const GUIDE = join(ROOT, 'docs/guide');
/** A link to a file, a colon, and a block of code. */
const LISTING = /^\[`[^`]+`\]\((.+)\):\n\n```\w+\n([^]*?)^```$/gm;
const read = (file: string) => readFileSync(join(GUIDE, file), 'utf8');

test("the guide's page lists each of its files, exactly", () => {
  const files = readdirSync(GUIDE, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== 'README.md')
    .map((entry) => relative(GUIDE, join(entry.parentPath, entry.name)));
  const listings = [...read('README.md').matchAll(LISTING)].map(([, file, text]) => [file, text]);
  expect(Object.fromEntries(listings)).toEqual(Object.fromEntries(files.map((file) => [file, read(file)])));
});

// It is written for Node's own runner, which a newcomer need not set up.
test("the guide's operator passes its test", async () => {
  const args = ['--test', '--test-reporter=tap', join(GUIDE, 'test/sandboxes.ts')];
  expect(await run(ROOT, 'npm', 'run', '--silent', 'tool', '--', ...args)).toMatch(/^# pass 2$/m);
});
