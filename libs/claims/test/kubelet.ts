import {
  can,
  defineController,
  Job,
  PersistentVolume,
  PersistentVolumeClaim,
  ready,
  StorageClass,
  timestamp,
  type Api,
} from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, type Cluster } from '@stowage/testing';

/** An annotation on a volume that stands for its files: `whole`, `half`, or none. */
export const CONTENT = 'example.org/content';
const GO_ON = 'example.org/go-on';

/** The stand-in writes a Job's status itself. Kubernetes would take two seconds over each. */
export const WITHOUT_JOB_CONTROLLER = {
  flags: {
    'kube-controller-manager': {
      controllers:
        '*,-job-controller,-node-lifecycle-controller,-pod-garbage-collector-controller,-taint-eviction-controller',
    },
  },
};

/**
 * Stands in for the kubelet that runs a copying Job. Each copy gets halfway, and then the target's class decides:
 * into `cramped`, which retains its volumes, it fails; into `slow` it waits for {@link finishCopy}; else it succeeds.
 */
export async function startKubelet(cluster: Cluster) {
  for (const [name, reclaimPolicy] of [
    ['cramped', 'Retain'],
    ['slow', 'Delete'],
  ])
    await cluster.api.create(StorageClass, {
      metadata: { name },
      provisioner: LOCAL_PROVISIONER,
      reclaimPolicy,
    });

  const jobs = defineController({
    for: Job,
    watches: [PersistentVolumeClaim, PersistentVolume],
    access: [can(PersistentVolume, ['patch']), can(Job, ['patch'], { subresource: 'status' })],
    async reconcile(job, { api, cache }) {
      const [source, target] = job.spec!.template.spec!.volumes!.map(({ persistentVolumeClaim }) => {
        const ref = { namespace: job.metadata.namespace, name: persistentVolumeClaim?.claimName ?? '' };
        const claim = cache.get(PersistentVolumeClaim, ref);
        const mountable = claim?.status?.phase === 'Bound' && !claim.metadata.deletionTimestamp;
        return mountable ? cache.get(PersistentVolume, { name: claim.spec!.volumeName! }) : undefined;
      });
      if (!source || !target || job.status?.conditions) return ready();

      const fill = (volume, content) =>
        api.patch(PersistentVolume, volume, { metadata: { annotations: { [CONTENT]: content } } });
      const half = await fill(target, 'half');
      const className = target.spec!.storageClassName;
      if (className === 'slow' && !job.metadata.annotations![GO_ON]) return ready();
      const fails = className === 'cramped';
      if (!fails) await fill(half, source.metadata.annotations![CONTENT] ?? null);
      const now = timestamp();
      const conditions = (fails ? ['FailureTarget', 'Failed'] : ['SuccessCriteriaMet', 'Complete']).map(
        (type) => ({
          type,
          status: 'True',
          message: fails ? 'No space left on device' : undefined,
        }),
      );
      await api.setStatus(Job, job, { startTime: now, completionTime: fails ? undefined : now, conditions });
      return ready();
    },
  });
  await cluster.run({ name: 'kubelet', controllers: [jobs] });
}

/** Waits until the claim's copy is halfway. Resolves to its Job and the new volume. */
export function halfCopied(api: Api, claim: PersistentVolumeClaim) {
  return eventually(async () => {
    const labels = { matchLabels: { 'stowage.dev/copying': claim.metadata.uid } };
    const [job] = await api.list(Job, { labels });
    const target = await api.get(PersistentVolumeClaim, {
      ...job!.metadata,
      name: `${job!.metadata.name}-target`,
    });
    const volume = await api.get(PersistentVolume, { name: target!.spec!.volumeName! });
    return (
      volume!.metadata.annotations![CONTENT] === 'half' && { job: job!, target: target!, volume: volume! }
    );
  });
}

export async function finishCopy(api: Api, claim: PersistentVolumeClaim) {
  const { job } = await halfCopied(api, claim);
  await api.patch(Job, job, { metadata: { annotations: { [GO_ON]: 'true' } } });
}

/** Waits until the claim is bound, and puts data on its volume. */
export function withData(api: Api, ref: { namespace: string; name: string }) {
  return eventually(async () => {
    const claim = (await api.get(PersistentVolumeClaim, ref))!;
    if (claim.status?.phase !== 'Bound') return false;
    const volume = (await api.get(PersistentVolume, { name: claim.spec!.volumeName! }))!;
    await api.patch(PersistentVolume, volume, { metadata: { annotations: { [CONTENT]: 'whole' } } });
    return claim;
  });
}
