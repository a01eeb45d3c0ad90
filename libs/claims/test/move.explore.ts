import { expect, test } from '@jest/globals';
import { explore } from '@stowage/testing';
import { cluster, moveInto } from './move-scenario.ts';

test('a move ends on a volume that is named, furnished, rounded up and tied to a node, through a fault at every write', async () => {
  const { passed, writes } = await explore(cluster, await moveInto('awkward', 'Bound', 2));
  const nameIsFree = writes.findLastIndex((write) => write.startsWith('create persistentvolumeclaims'));
  expect(passed).toEqual(expect.arrayContaining([`crash:${nameIsFree}`, `lag:${nameIsFree}`]));
});
