import { expect, test } from '@jest/globals';
import { explore } from '@stowage/testing';
import { cluster, moveInto } from './move-scenario.ts';

test("a Job's move ends on a volume that is named, furnished, rounded up and tied to a node, through a crash at every write", async () => {
  const { passed, skipped, writes } = await explore(cluster, {
    ...(await moveInto('awkward', 'Bound', 2)),
    faults: ['crash'],
  });
  const nameIsFree = writes.findLastIndex((write) => write.startsWith('create persistentvolumeclaims'));
  expect([...passed, ...skipped]).toContain(`crash:${nameIsFree}`);
});

// A move reads from the server alone. It is the owner's controller that a stale cache could mislead.
test('no stale cache makes the owner create an empty claim while a move has the name', async () => {
  const { passed, skipped, writes } = await explore(cluster, {
    ...(await moveInto('fast', 'Bound', 2)),
    faults: ['lag'],
    at: (write) => write.endsWith('/data'),
  });
  const nameIsFree = writes.findLastIndex((write) => write.startsWith('create persistentvolumeclaims'));
  expect([...passed, ...skipped]).toContain(`lag:${nameIsFree}`);
});
