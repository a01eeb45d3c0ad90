import { afterAll, expect, test } from '@jest/globals';
import { eventually } from '@stowage/testing';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Locks } from '../src/mount/system/locks.ts';

const folder = mkdtempSync(join(tmpdir(), 'stowage-locks-'));
afterAll(() => rmSync(folder, { recursive: true }));

const locks = new Locks(folder, 100);
const ending = (turn: Promise<unknown>) => turn.then(String, ({ message }) => message);
const done = () => Promise.resolve('done');

test('all that waits for a hung command fails at its deadline, and does not take one of its own', async () => {
  const mutex = [
    locks.holding('vg', (run) => run('sleep', '3600')),
    locks.holding('vg', done),
    locks.holding('vg', done),
  ];
  expect(await Promise.all(mutex.map(ending))).toEqual(Array(3).fill('sleep did not finish in 0.1 s'));
  expect(await eventually(() => locks.holding('vg', done))).toBe('done');
});

test('any other failure is not passed on', async () => {
  const mutex = [
    locks.holding('other', () => Promise.reject(new Error('failed'))),
    locks.holding('other', done),
  ];
  expect(await Promise.all(mutex.map(ending))).toEqual(['failed', 'done']);
});
