import {
  conditionOf,
  controllerOf,
  essentialsOf,
  indexBy,
  keyOf,
  Pod,
  view,
  type KubeObject,
} from '@stowage/reconcile';

/** A pod's volume that is backed by a claim. */
interface ClaimMount {
  claimName: string;
  readOnly: boolean;
  /** A generic ephemeral volume, whose claim counts only if this very pod controls it. */
  ephemeral: boolean;
}

/** What matters of a pod to the claims that it names. */
export interface ClaimUser extends KubeObject {
  mounts: ClaimMount[];
  /** Set once the pod is scheduled. Only then does it hold its claims, in any phase, until it is deleted. */
  nodeName: string | undefined;
  /** Its phase is `Succeeded` or `Failed`. */
  finished: boolean;
  /** It is pending, and its kubelet has yet to say that it has mounted all volumes and made the sandbox. */
  awaitsVolumes: boolean;
}

/** Reduces a pod, from a live read say, to a {@link ClaimUser}. */
export function asClaimUser(pod: Pod): ClaimUser {
  const { metadata, spec, status } = pod;
  const volumes = (spec?.volumes ?? []).filter((volume) => volume.persistentVolumeClaim ?? volume.ephemeral);
  return {
    metadata: essentialsOf(pod),
    mounts: volumes.map((volume) => ({
      claimName: volume.persistentVolumeClaim?.claimName ?? `${metadata.name}-${volume.name}`,
      readOnly: volume.persistentVolumeClaim?.readOnly ?? false,
      ephemeral: Boolean(volume.ephemeral),
    })),
    nodeName: spec?.nodeName,
    finished: status?.phase === 'Succeeded' || status?.phase === 'Failed',
    awaitsVolumes:
      status?.phase === 'Pending' && conditionOf(pod, 'PodReadyToStartContainers')?.status !== 'True',
  };
}

/** All pods, cached as {@link ClaimUser}s. List it in a controller's `watches`. */
export const ClaimUsers = view(Pod, { project: asClaimUser });

/** Pods by the `namespace/name` of each claim that they name. Confirm each with {@link mountOf}. */
export const usersByClaim = indexBy(ClaimUsers, ({ metadata: { namespace }, mounts }) =>
  mounts.map(({ claimName }) => keyOf({ namespace, name: claimName })),
);

/** How the pod mounts the claim; `undefined` if it does not. A writable mount goes before a read-only one. */
export function mountOf(pod: ClaimUser, claim: KubeObject): ClaimMount | undefined {
  if (pod.metadata.namespace !== claim.metadata.namespace) return undefined;
  const owned = controllerOf(claim)?.uid === pod.metadata.uid;
  const mounts = pod.mounts.filter(
    ({ claimName, ephemeral }) => claimName === claim.metadata.name && (owned || !ephemeral),
  );
  return mounts.find(({ readOnly }) => !readOnly) ?? mounts[0];
}

/**
 * The pods that keep a claim from being deleted. A pod that is not yet scheduled is not among them: it may be
 * waiting for the claim's successor.
 */
export function holdersOf(claim: KubeObject, pods: readonly ClaimUser[]): ClaimUser[] {
  return pods.filter((pod) => pod.nodeName !== undefined && mountOf(pod, claim) !== undefined);
}

/** The finalizer by which Kubernetes keeps a claim for its {@link holdersOf}. */
export const PROTECTION = 'kubernetes.io/pvc-protection';
