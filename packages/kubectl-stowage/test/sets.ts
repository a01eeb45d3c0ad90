import { patiently } from '@stowage/claims/test/kubelet.ts';
import { PersistentVolumeClaim, Pod, StatefulSet, type Api } from '@stowage/reconcile';
import { actionsOn } from '@stowage/testing';
import { CLAIM_SPEC } from './moves.ts';

/** No scheduler runs, so its pods stay Pending. It deletes its claims with itself. */
export function setManifest(
  namespace: string,
  { templates = ['data'], replicas = 2, spec = {}, metadata = {} } = {},
) {
  const labels = { app: 'db' };
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { namespace, name: 'db', ...metadata },
    spec: {
      replicas,
      podManagementPolicy: 'Parallel',
      persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'db', image: 'db' }] } },
      volumeClaimTemplates: templates.map((name) => ({
        metadata: { name },
        spec: { ...CLAIM_SPEC, storageClassName: 'local', ...spec },
      })),
    },
  };
}

/** Waits until the set has its pods, and its claims are bound and its own. */
export async function settled(api: Api, namespace: string, until = patiently) {
  const ref = { namespace, name: 'db' };
  return until(async () => {
    const set = (await api.get(StatefulSet, ref))!;
    const claims = await api.list(PersistentVolumeClaim, { namespace });
    const pods = await api.list(Pod, { namespace });
    const isOwned = ({ metadata }) => metadata.ownerReferences?.[0]?.uid === set.metadata.uid;
    const isSettled =
      set.status!.observedGeneration === set.metadata.generation &&
      pods.filter(isOwned).length === set.spec!.replicas &&
      pods.length === set.spec!.replicas &&
      claims.every(({ status }) => status!.phase === 'Bound');
    if (!isSettled) return false;
    // The controller comes back to a claim's owner only once the pod is ready.
    const ownerReferences = [
      { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', uid: set.metadata.uid, controller: true },
    ];
    for (const claim of claims.filter((each) => !isOwned(each)))
      await actionsOn(api).edit(PersistentVolumeClaim, claim.metadata, { metadata: { ownerReferences } });
    return { set, pods };
  });
}

/** As `data:local:1Gi`. */
export async function templatesIn(api: Api, namespace: string) {
  const { spec } = (await api.get(StatefulSet, { namespace, name: 'db' }))!;
  return spec!.volumeClaimTemplates!.map(
    ({ metadata, spec }) =>
      `${metadata!.name}:${spec!.storageClassName}:${spec!.resources!.requests!['storage']}`,
  );
}
