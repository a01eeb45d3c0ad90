import { expect, test } from '@jest/globals';
import { explore } from '@stowage/testing';
import { cluster, moveInto } from './move-scenario.ts';

test('a live move evicts its pod and ends on the new volume, through a fault at every write', async () => {
  const scenario = await moveInto('awkward', 'Bound', 2, { live: true });
  // A move reads from the server alone, so only a crash or a lost reply can tell its steps apart.
  const { passed, writes } = await explore(cluster, { ...scenario, faults: ['crash', 'lost-reply'] });
  const eviction = writes.findIndex((write) => write.includes('pods/eviction')) + 1;
  expect(passed).toContain(`crash:${eviction}`);
});
