// Runs beside a cluster that `onRealCluster` has made.
import { connect, PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import { LOCAL_PROVISIONER } from '@stowage/testing';
import { realCluster } from '../../cluster/real-cluster.ts';
import { exitAfter } from '../../process.ts';
import { Results } from '../figures.ts';
import { CLAIM_SPEC } from '../manifests.ts';
import { forEachOf } from '../stage.ts';
import { counted } from './counted.ts';

await exitAfter(async () => {
  const { kubeconfig, kubectl } = await realCluster();
  const api = connect({ kubeconfig });
  const results = new Results();
  await api.create(StorageClass, { metadata: { name: 'fast' }, provisioner: LOCAL_PROVISIONER });
  for (const count of [4, 8, 16]) {
    const namespace = `of-${count}`;
    await kubectl('create', 'namespace', namespace);
    await forEachOf(count, (i) =>
      api.create(PersistentVolumeClaim, { metadata: { namespace, name: `data-${i}` }, spec: CLAIM_SPEC }),
    );
    await kubectl(
      'wait',
      'pvc',
      '--all',
      '-n',
      namespace,
      '--for=jsonpath={.status.phase}=Bound',
      '--timeout=5m',
    );
    const { seconds, requests } = await counted(
      kubeconfig,
      'migrate',
      '--all',
      '-n',
      namespace,
      '--to-class=fast',
      '--yes',
    );
    results.add(`${count} claims`, {
      'Whole (s)': seconds,
      Requests: requests,
      'For each claim': requests / count,
    });
  }
  results.print();
  return 0;
});
