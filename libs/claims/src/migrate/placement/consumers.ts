import {
  controllerOf,
  PersistentVolume,
  PersistentVolumeClaim,
  type Api,
  type Job,
  type CronJob,
  type KubeObject,
  type Pod,
} from '@stowage/reconcile';
import { asClaimUser, mountOf } from '../../core/users.ts';
import { templateUses } from '../../workloads/uses.ts';
import { Workloads, type Workload } from '../../workloads/workload.ts';
import type { PodSpec } from '../pod-spec.ts';

/** What will mount the new volume: a workload's pod template, or else a pod. */
export interface Consumer {
  /** Such as `Deployment web`. */
  name: string;
  spec: PodSpec;
  /** The volumes of its other claims, which stay where they are. */
  volumes: PersistentVolume[];
}

export async function consumersOf(
  api: Api,
  claim: PersistentVolumeClaim,
  pods: readonly Pod[],
): Promise<Consumer[]> {
  const { namespace, name } = claim.metadata;
  const lists = await Promise.all(
    Object.values(Workloads).map(async ({ of, project }) =>
      (await api.list(of, { namespace })).flatMap((object) => {
        const [workload, spec] = [project?.(object), templateOf(object)];
        // One that another built-in workload controls may have an earlier template.
        const isOwned = ['Deployment', 'CronJob'].includes(controllerOf(object)?.kind ?? '');
        if (!workload || !spec || isOwned || templateUses(workload, claim).length === 0) return [];
        return { name: `${of.kind} ${object.metadata.name}`, spec, claims: claimsOf(workload, name) };
      }),
    ),
  );
  const templates = lists.flat();
  const own = pods.flatMap((pod) => {
    const user = asClaimUser(pod);
    if (!pod.spec || user.finished || !mountOf(user, claim)) return [];
    const claims = user.mounts.filter(({ ephemeral }) => !ephemeral).map(({ claimName }) => claimName);
    // Its node is the scheduler's choice.
    return { name: `pod ${pod.metadata.name}`, spec: { ...pod.spec, nodeName: undefined }, claims };
  });

  return Promise.all(
    (templates.length > 0 ? templates : own).map(async ({ claims, ...consumer }) => {
      const others = claims.filter((other) => other !== name);
      const volumes = await Promise.all(others.map((other) => volumeOf(api, { namespace, name: other })));
      return { ...consumer, volumes: volumes.filter((volume) => volume !== undefined) };
    }),
  );
}

function templateOf(object: KubeObject): PodSpec | undefined {
  const { spec } = object as Job | CronJob;
  return (spec && 'jobTemplate' in spec ? spec.jobTemplate.spec : spec)?.template.spec;
}

/** With those of the same replica, if the claim is from a StatefulSet's template. */
function claimsOf({ mounts, claimTemplates }: Workload, claimName: string): string[] {
  const stems = claimTemplates?.stems ?? [];
  const ordinal = claimName.slice(claimName.lastIndexOf('-'));
  const siblings = stems.map((stem) => stem + ordinal);
  return [...mounts.map((mount) => mount.claimName), ...(siblings.includes(claimName) ? siblings : [])];
}

async function volumeOf(
  api: Api,
  ref: { namespace?: string; name: string },
): Promise<PersistentVolume | undefined> {
  const claim = await api.get(PersistentVolumeClaim, ref);
  return api.get(PersistentVolume, { name: claim?.spec?.volumeName ?? '' });
}
