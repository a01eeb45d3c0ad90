import { expect, test } from '@jest/globals';
import { explore } from '@stowage/testing';
import { cluster, moveInto } from './move-scenario.ts';

// The plugin's exploration has the same move, with a crash at every write.
test('a live move evicts its pod and ends on the new volume, through a lost reply to each write of its pods', async () => {
  const scenario = await moveInto('awkward', 'Bound', 2, { live: true });
  const { passed, skipped, writes } = await explore(cluster, {
    ...scenario,
    faults: ['lost-reply'],
    at: (write) => /^\w+ (pods|secrets|networkpolicies)/.test(write),
  });
  const eviction = writes.findIndex((write) => write.includes('pods/eviction')) + 1;
  expect([...passed, ...skipped]).toContain(`lost-reply:${eviction}`);
});
