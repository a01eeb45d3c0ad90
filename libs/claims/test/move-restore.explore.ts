import { expect, test } from '@jest/globals';
import { explore } from '@stowage/testing';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderOf } from './kubelet.ts';
import { cluster, moveInto } from './move-scenario.ts';

test.each([false, true])(
  'a move (live: %s) that is restored from a backup ends with the data under the name, and no volume deleted',
  async (live) => {
    const { site, ...scenario } = await moveInto('fast', 'Bound', 2, { live });
    const { passed, skipped } = await explore(cluster, {
      ...scenario,
      // A restore itself makes each volume Available.
      invariants: {},
      faults: [],
      restore: {
        at: (write) => /^(create|delete) (jobs|pods|persistentvolumeclaims)/.test(write),
        mayDelete: ({ kind }) => kind !== 'PersistentVolume',
        async afterwards({ until }) {
          site.until = until;
          // One that had yet to commit goes back.
          await until(async () =>
            expect((await site.owner())!.status!.claims![0]!.state).toMatch(/^(Bound|MigrationFailed)$/),
          );
          const volume = await site.volumeOf(await site.bound('data'));
          expect(readFileSync(join(folderOf(volume!), 'ledger'), 'utf8')).toBe('ours');
        },
      },
    });
    expect([...passed, ...skipped].filter((run) => run.startsWith('restore:')).length).toBeGreaterThan(5);
  },
);
