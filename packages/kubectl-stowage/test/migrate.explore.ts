import { expect, test } from '@jest/globals';
import { startWorkload, withData } from '@stowage/claims/test/kubelet.ts';
import { cluster, invariants, OBSERVED } from '@stowage/claims/test/move-scenario.ts';
import { defineController, Job, PersistentVolumeClaim, ready } from '@stowage/reconcile';
import { explore } from '@stowage/testing';
import { BIN, CLAIM_SPEC } from './moves.ts';

test('a move by the plugin is finished by running it again, after a crash at any write', async () => {
  const ref = { namespace: await cluster.namespace(), name: 'data' };
  const { writes } = await explore(cluster, {
    // Nothing is installed in the cluster, but an exploration needs a controller.
    operator: () => ({
      name: 'idle',
      controllers: [defineController({ for: Job, reconcile: () => ready() })],
    }),
    observe: OBSERVED,
    invariants,
    faults: ['crash'],
    async steps({ api, command }) {
      await api.create(PersistentVolumeClaim, { metadata: ref, spec: CLAIM_SPEC });
      await withData(api, ref);
      await startWorkload(api, ref.namespace, { isReady: false });
      await command([
        process.execPath,
        BIN,
        'migrate',
        'data',
        '-n',
        ref.namespace,
        '--to-class=fast',
        '--evict',
        '--yes',
      ]);
    },
  });
  expect(writes).toContain(`delete persistentvolumeclaims ${ref.namespace}/data`);
});
