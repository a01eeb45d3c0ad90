import {
  can,
  defineController,
  Job,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  ready,
  StorageClass,
  timestamp,
  type Api,
} from '@stowage/reconcile';
import { actionsOn, eventually, LOCAL_PROVISIONER, type Cluster } from '@stowage/testing';
import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CONTENT, ended, folderOf, GO_ON, podKubelet, running, STOPS } from './pod-kubelet.ts';

export { CONTENT, folderOf };

/** The stand-in writes a Job's status itself. Kubernetes would take two seconds over each. */
export const WITHOUT_JOB_CONTROLLER = {
  flags: {
    'kube-controller-manager': {
      controllers:
        '*,-job-controller,-node-lifecycle-controller,-pod-garbage-collector-controller,-taint-eviction-controller',
    },
  },
};

/** A move is some twenty steps, and several tests share two processors. */
export const patiently = <T>(check: () => T | Promise<T>) => eventually(check, { withinMs: 120_000 });

/** Runs a container of the copying pod on the two volumes' folders. Resolves to its status. */
function run({ name, command }, folders: Record<string, string>) {
  const [program, ...args] = command.map((word) => folders[word] ?? word);
  return new Promise((resolve) =>
    execFile(program, args, (error, _, message) => resolve(ended(name, Number(error?.code ?? 0), message))),
  );
}

/**
 * Stands in for the kubelet and the controller of a copying Job, whose script it really runs, and of a sender and a
 * receiver. After the check the target's class decides: into `cramped`, which retains its volumes, the copy fails; into a class whose name begins
 * with `slow` it waits for {@link finishCopy}.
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

  // A reconcile may be repeated, but a container runs once.
  const runs = new Map();
  const jobs = defineController({
    for: Job,
    watches: [PersistentVolumeClaim, PersistentVolume],
    access: [
      can(PersistentVolume, ['patch']),
      can(Pod, ['get', 'create']),
      ...[Job, Pod].map((kind) => can(kind, ['patch'], { subresource: 'status' })),
    ],
    async reconcile(job, { api, cache }) {
      const { namespace, name, uid, annotations } = job.metadata;
      const { template } = job.spec!;
      const [source, target] = template.spec!.volumes!.map(({ persistentVolumeClaim }) => {
        const claim = cache.get(PersistentVolumeClaim, {
          namespace,
          name: persistentVolumeClaim?.claimName ?? '',
        });
        const mountable = claim?.status?.phase === 'Bound' && !claim.metadata.deletionTimestamp;
        return mountable ? cache.get(PersistentVolume, { name: claim.spec!.volumeName! }) : undefined;
      });
      if (!source || !target || job.status?.conditions) return ready();

      const ref = { namespace, name: `${name}-${uid.slice(0, 5)}` };
      const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name, uid }];
      let pod =
        (await api.get(Pod, ref)) ??
        (await api.create(Pod, { ...template, metadata: { ...template.metadata, ...ref, ownerReferences } }));
      const folders = { '/source': folderOf(source), '/target': folderOf(target) };
      const once = (container) => {
        const key = uid + container.name;
        return runs.get(key) ?? runs.set(key, run(container, folders)).get(key);
      };
      const fill = (volume, content) =>
        api.patch(PersistentVolume, volume, { metadata: { annotations: { [CONTENT]: content } } });

      const initContainerStatuses = await Promise.all((template.spec!.initContainers ?? []).map(once));
      pod = await api.setStatus(Pod, pod, { initContainerStatuses });
      let last = initContainerStatuses.at(-1);
      if (!last?.state.terminated.exitCode) {
        const half = await fill(target, 'half');
        const className = target.spec!.storageClassName!;
        if (className.startsWith('slow') && !annotations![GO_ON]) return ready();
        last =
          className === 'cramped'
            ? ended('copy', 1, 'No space left on device')
            : await once(template.spec!.containers[0]);
        if (last.state.terminated.exitCode === 0)
          await fill(half, source.metadata.annotations![CONTENT] ?? null);
        pod = await api.setStatus(Pod, pod, { containerStatuses: [last] });
      }

      const fails = last.state.terminated.exitCode !== 0;
      await api.setStatus(Pod, pod, { phase: fails ? 'Failed' : 'Succeeded' });
      const now = timestamp();
      const types = fails ? ['FailureTarget', 'Failed'] : ['SuccessCriteriaMet', 'Complete'];
      const conditions = types.map((type) => ({ type, status: 'True' }));
      await api.setStatus(Job, job, { startTime: now, completionTime: fails ? undefined : now, conditions });
      return ready();
    },
  });
  await cluster.run({ name: 'kubelet', controllers: [jobs, podKubelet(cluster)] });
}

/** Waits until the claim's copy is halfway. Resolves to its Job or its two pods, and the new volume. */
export function halfCopied(api: Api, claim: PersistentVolumeClaim) {
  return patiently(async () => {
    const labels = { matchLabels: { 'stowage.dev/copying': claim.metadata.uid } };
    const [[job], pods, claims] = await Promise.all(
      [Job, Pod, PersistentVolumeClaim].map((kind) => api.list(kind as never, { labels })),
    );
    const named = (objects, ending: RegExp) =>
      objects.find(({ metadata }) => ending.test(metadata.name) && !metadata.deletionTimestamp);
    const [sender, receiver] = [named(pods, /-sender$/), named(pods, /-receiver$/)];
    const target: PersistentVolumeClaim = named(claims, /-target$/) ?? named(claims, /-new$/);
    const volume = await api.get(PersistentVolume, { name: target.spec!.volumeName! });
    const isHalf = (job ?? sender) !== undefined && volume!.metadata.annotations![CONTENT] === 'half';
    return (
      isHalf && { job: job as Job, sender: sender as Pod, receiver: receiver as Pod, target, volume: volume! }
    );
  });
}

export async function finishCopy(api: Api, claim: PersistentVolumeClaim) {
  const { job, sender } = await halfCopied(api, claim);
  await actionsOn(api).edit((job ? Job : Pod) as never, (job ?? sender).metadata, {
    metadata: { annotations: { [GO_ON]: 'true' } },
  });
}

/** A pod on `node-a` that some operator would make again, and that stops when it is evicted. */
export async function startWorkload(
  api: Api,
  namespace: string,
  { name = 'web', isReady = true, graceSeconds = 1, stops = 'true', claims = ['data'] } = {},
) {
  const owner = { apiVersion: 'example.org/v1', kind: 'Shop', name: 'shop', uid: 'shop', controller: true };
  const pod = await api.create(Pod, {
    metadata: { namespace, name, labels: { [STOPS]: stops }, ownerReferences: [owner] },
    spec: {
      nodeName: 'node-a',
      terminationGracePeriodSeconds: graceSeconds,
      containers: [{ name: 'web', image: 'web' }],
      volumes: claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
    },
  });
  return api.setStatus(Pod, pod, running('web', isReady));
}

/** Waits until the claim is bound, and puts data on its volume. */
export function withData(api: Api, ref: { namespace: string; name: string }) {
  return eventually(async () => {
    const claim = (await api.get(PersistentVolumeClaim, ref))!;
    if (claim.status?.phase !== 'Bound') return false;
    const volume = (await api.get(PersistentVolume, { name: claim.spec!.volumeName! }))!;
    await writeFile(join(folderOf(volume), 'ledger'), 'ours');
    await api.patch(PersistentVolume, volume, { metadata: { annotations: { [CONTENT]: 'whole' } } });
    return claim;
  });
}

/** Creates a move's Job or sender, and its temporary claim, again, as a process would that had stalled just before. */
export async function replay(api: Api, { job, sender, target }: Awaited<ReturnType<typeof halfCopied>>) {
  const asCreated = ({ metadata: { namespace, name, labels, annotations, finalizers } }) => ({
    namespace,
    name,
    labels,
    annotations: { 'stowage.dev/for-claim': annotations['stowage.dev/for-claim'] },
    finalizers,
  });
  await (job
    ? api.create(Job, {
        metadata: asCreated(job as never),
        spec: { template: { spec: job.spec!.template.spec } },
      })
    : api.create(Pod, { metadata: asCreated(sender as never), spec: sender.spec }));
  const spec = { ...target.spec, volumeName: undefined };
  await api.create(PersistentVolumeClaim, { metadata: asCreated(target as never), spec });
}
