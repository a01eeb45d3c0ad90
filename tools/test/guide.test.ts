import { expect, test } from '@jest/globals';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ROOT } from '../src/workspace.ts';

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
