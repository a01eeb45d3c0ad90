import { afterAll, expect, test } from '@jest/globals';
import {
  ConfigMap,
  defineController,
  Job,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  ready,
  StatefulSet,
} from '@stowage/reconcile';
import { actionsOn, explore, startCluster, startProvisioner } from '@stowage/testing';
import { ControllerRevision } from '../src/templates/steps.ts';
import { BIN } from './moves.ts';
import { setManifest, settled, templatesIn } from './sets.ts';

const cluster = await startCluster();
afterAll(() => cluster.stop());
await startProvisioner(cluster);

test('a StatefulSet is created again around its pods and claims, after a crash at any write', async () => {
  const namespace = await cluster.namespace();
  await actionsOn(cluster.api).existing(ConfigMap, { namespace, name: 'kube-root-ca.crt' });
  const stay = (kind) => (world, before) =>
    before.list(kind).every(({ metadata }) => {
      const now = world.get(kind, metadata)?.metadata;
      return now?.uid === metadata.uid && !now.deletionTimestamp;
    });

  const { writes } = await explore(cluster, {
    // Nothing is installed in the cluster, but an exploration needs a controller.
    operator: () => ({
      name: 'idle',
      controllers: [defineController({ for: Job, reconcile: () => ready() })],
    }),
    observe: [StatefulSet, ConfigMap, ControllerRevision, Pod, PersistentVolumeClaim, PersistentVolume],
    faults: ['crash'],
    invariants: {
      'no pod is replaced': stay(Pod),
      'no claim is deleted': stay(PersistentVolumeClaim),
      'there is one revision': (world) => world.list(ControllerRevision).length <= 1,
      'the set or its manifest is in the cluster': (world) =>
        world.list(Pod).length === 0 ||
        world.list(StatefulSet).length > 0 ||
        world.get(ConfigMap, { namespace, name: 'stowage-recreate-db' }) !== undefined,
    },
    // Whether we or the set's controller give a claim its owner depends on who is first.
    normalize: ({ metadata, ...object }) => ({
      ...object,
      metadata: { ...metadata, ownerReferences: metadata.ownerReferences?.map(({ uid }) => uid) },
    }),
    async steps({ api, until, command }) {
      await cluster.apply([setManifest(namespace, { replicas: 1 })]);
      await settled(api, namespace, until);
      await command([process.execPath, BIN, 'grow', 'sts/db', '-n', namespace, '--size=2Gi', '--yes']);
      expect(await templatesIn(api, namespace)).toEqual(['data:local:2Gi']);
      const [claim] = await api.list(PersistentVolumeClaim, { namespace });
      const [set] = await api.list(StatefulSet, { namespace });
      expect(claim!.metadata.ownerReferences).toMatchObject([{ uid: set!.metadata.uid }]);
    },
  });
  expect(writes).toContain(`delete statefulsets ${namespace}/db`);
});
