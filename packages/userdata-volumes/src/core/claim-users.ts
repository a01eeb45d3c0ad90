// Who uses a claim, as the server has it.
import {
  asClaimUser,
  holdersOf,
  mountOf,
  workloadsNaming,
  type ClaimUser,
  type Reader as Lister,
  type Workload,
} from '@stowage/claims';
import { keyOf, Pod, type Api, type PersistentVolumeClaim } from '@stowage/reconcile';

/** The pods that use the claim, scheduled or not, or keep it from going; and the workloads that name it. */
export interface Users {
  pods: ClaimUser[];
  workloads: Workload[];
}

export async function usersOf(api: Lister, claim: PersistentVolumeClaim): Promise<Users> {
  const pods = (await api.list(Pod, { namespace: claim.metadata.namespace }))
    .map(asClaimUser)
    .filter((pod) => mountOf(pod, claim) && (!pod.finished || pod.nodeName !== undefined));
  return { pods, workloads: await workloadsNaming(api, claim) };
}

export function namesOf({ pods, workloads }: Users): string[] {
  return [
    ...workloads.map(({ type, metadata }) => `${type.kind} ${keyOf(metadata)}`),
    ...pods.map(({ metadata }) => `Pod ${keyOf(metadata)}`),
  ];
}

/** A list serves for this many times as long as it took, so listing takes a fixed share of the time at most. */
const REUSE = 20;

/**
 * Finds pods that the cache has yet to see. A rush of logouts shares each list of a namespace. A pod that is newer
 * still keeps its claim, by Kubernetes' own finalizer.
 */
export class PodLists {
  readonly #recent = new Map<string | undefined, Promise<ClaimUser[]>>();

  async holdersOf(api: Api, claim: PersistentVolumeClaim): Promise<ClaimUser[]> {
    const { namespace } = claim.metadata;
    const list = this.#recent.get(namespace) ?? this.#list(api, namespace);
    this.#recent.set(namespace, list);
    const pods = await Promise.all(
      holdersOf(claim, await list).map(({ metadata }) => api.get(Pod, metadata)),
    );
    return holdersOf(claim, pods.filter((pod) => pod !== undefined).map(asClaimUser));
  }

  async #list(api: Api, namespace: string | undefined): Promise<ClaimUser[]> {
    const began = performance.now();
    let lastsMs = 0;
    try {
      const pods = (await api.list(Pod, { namespace })).map(asClaimUser);
      lastsMs = REUSE * (performance.now() - began);
      return pods.filter(({ mounts }) => mounts.length > 0);
    } finally {
      setTimeout(() => this.#recent.delete(namespace), lastsMs).unref();
    }
  }
}
