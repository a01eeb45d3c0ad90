import { expect, test } from '@jest/globals';
import { explore } from '@stowage/testing';
import { cluster, moveInto } from './move-scenario.ts';

test('a move whose copy fails ends on the old volume, through a fault at every write', async () => {
  const { passed, writes } = await explore(cluster, await moveInto('cramped', 'MigrationFailed', 1));
  const nameIsFree = writes.findLastIndex((write) => write.startsWith('create persistentvolumeclaims'));
  expect(passed).toEqual(expect.arrayContaining([`crash:${nameIsFree}`, `lag:${nameIsFree}`]));
});
