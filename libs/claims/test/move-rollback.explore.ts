import { expect, test } from '@jest/globals';
import { explore } from '@stowage/testing';
import { cluster, moveInto } from './move-scenario.ts';

test('a move whose copy fails ends on the old volume, through a crash at every write', async () => {
  const { passed, skipped, writes } = await explore(cluster, {
    ...(await moveInto('cramped', 'MigrationFailed', 1)),
    faults: ['crash'],
    // Until its Job starts, it is a move like the one that succeeds.
    at: (write, i, all) =>
      !write.includes('/status ') && i >= all.findIndex((write) => write.startsWith('create jobs')),
  });
  const nameIsFree = writes.findLastIndex((write) => write.startsWith('create persistentvolumeclaims'));
  expect([...passed, ...skipped]).toContain(`crash:${nameIsFree}`);
});
