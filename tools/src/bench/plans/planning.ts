import {
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
  StorageClass,
} from '@stowage/reconcile';
import type { Cluster } from '@stowage/testing';
import { onRealCluster } from '../../cluster/choose.ts';
import { interruption, script } from '../../process.ts';
import { Results, type Settings } from '../figures.ts';
import { CLAIM_SPEC, podFor, RUNNING, volumeFor } from '../manifests.ts';
import { forEachOf, onCluster } from '../stage.ts';
import { counted } from './counted.ts';

const [NAMESPACES, NODES, REPLICAS] = [50, 200, 5];
const RETIRE = ['migrate', '--all', '-A', '--from-class=slow', '--to-class=fast', '--evict', '--dry-run'];

/** The plan for retiring a class that a tenth of the cluster's claims have. */
export async function planning({ runs, sizes }: Settings): Promise<void> {
  const results = new Results();
  for (const size of sizes)
    await onCluster([], { controllerManager: false }, async (cluster) => {
      await populate(cluster, size);
      for (let run = 0; run < runs; run++) {
        const { seconds, requests, outcomes } = await counted(cluster.kubeconfig, ...RETIRE);
        results.add(`${outcomes.length} of ${size} claims`, { 'Plan (s)': seconds, Requests: requests });
      }
    });
  results.print();
}

/** The requests that moving several claims takes. It needs the private cluster. */
export async function batching(): Promise<void> {
  const status = await onRealCluster(script('tools/src/bench/plans/with-pods.ts'), {
    only: 'node',
    signal: interruption(),
  });
  if (status !== 0) throw new Error(`The benchmark ended with status ${status}`);
}

/** StatefulSets with their running pods, claims and volumes. Every namespace has some of each class. */
async function populate({ api }: Cluster, size: number): Promise<void> {
  for (const name of ['bench', 'slow', 'fast'])
    await api.create(StorageClass, { metadata: { name }, provisioner: 'disk.example.org' });
  await forEachOf(NAMESPACES, (i) => api.create(Namespace, { metadata: { name: `team-${i}` } }));
  await forEachOf(NODES, async (i) => {
    const node = await api.create(Node, { metadata: { name: `node-${i}` } });
    await api.patch(Node, node, { spec: { taints: null } });
  });
  await forEachOf(size / REPLICAS, async (i) => {
    const [namespace, name] = [`team-${Math.floor(i / 10) % NAMESPACES}`, `db${i}`];
    const spec = { ...CLAIM_SPEC, storageClassName: i % 10 === 0 ? 'slow' : 'bench' };
    const {
      metadata: { labels },
      spec: pod,
    } = podFor({ namespace, name }, '');
    const set = await api.create(StatefulSet, {
      metadata: { namespace, name },
      spec: {
        replicas: REPLICAS,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: pod && { ...pod, volumes: [] } },
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }],
      },
    });
    await api.setStatus(StatefulSet, set, { replicas: REPLICAS, observedGeneration: 1 });
    const ownerReferences = [
      { apiVersion: 'apps/v1', kind: 'StatefulSet', name, uid: set.metadata.uid, controller: true },
    ];

    for (let replica = 0; replica < REPLICAS; replica++) {
      const ref = { namespace, name: `data-${name}-${replica}` };
      const claim = await api.create(PersistentVolumeClaim, {
        metadata: ref,
        spec: { ...spec, volumeName: ref.name },
      });
      const volume = volumeFor(ref.name, claim.metadata);
      await api.create(PersistentVolume, {
        ...volume,
        spec: { ...volume.spec, storageClassName: spec.storageClassName },
      });
      await api.setStatus(PersistentVolumeClaim, claim, { phase: 'Bound', capacity: { storage: '1Gi' } });
      const manifest = podFor(ref, `node-${(i + replica) % NODES}`);
      const metadata = { ...manifest.metadata, name: `${name}-${replica}`, ownerReferences };
      await api.setStatus(Pod, await api.create(Pod, { ...manifest, metadata }), RUNNING);
    }
  });
}
