import { expect, test } from '@jest/globals';
import { explore } from '@stowage/testing';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cluster, moveInto, neighbour } from './move-scenario.ts';

test("a move into a neighbour's folder erases nothing, through a crash at every write", async () => {
  await explore(cluster, { ...(await moveInto('shared', 'MigrationFailed', 2)), faults: ['crash'] });
  expect(readFileSync(join(neighbour, 'ledger'), 'utf8')).toBe('theirs');
});
