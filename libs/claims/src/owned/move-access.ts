import {
  can,
  Job,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  Secret,
  VolumeAttachment,
  type Access,
} from '@stowage/reconcile';
import { unboundAccess } from '../core/unbound.ts';
import { PodDisruptionBudget } from '../migrate/checks/eviction.ts';
import { ResourceQuota } from '../migrate/checks/quota.ts';
import type { Copier } from '../migrate/copier.ts';
import { CoreEvent } from '../migrate/events.ts';
import { NetworkPolicy } from '../migrate/pods/manifests.ts';
import { Workloads } from '../workloads/workload.ts';

/** With what the checks before a move need. Unless it is `live`, pods are made in the copier's namespace alone. */
export function accessFor({ namespace, live }: Copier): Access[] {
  const there = { namespaces: [namespace] };
  const workloads = Object.values(Workloads).map(({ of }) => of);
  const forPods = [{}, there].flatMap((place) => [
    can(Pod, ['create', 'patch', 'delete'], place),
    can(Secret, ['create'], place),
    can(NetworkPolicy, ['create'], place),
  ]);
  return [
    can(PersistentVolume, ['patch']),
    can(PersistentVolumeClaim, ['create', 'patch', 'delete']),
    ...unboundAccess,
    can(Namespace, ['get']),
    ...[Node, VolumeAttachment, Pod, ResourceQuota, CoreEvent, ...workloads].map((kind) =>
      can(kind, ['list']),
    ),
    can(PersistentVolumeClaim, ['create', 'delete'], there),
    can(Job, ['create', 'delete'], there),
    // For a Job, pods are created only as a dry run.
    can(Pod, ['create', 'list'], there),
    ...[ResourceQuota, CoreEvent].map((kind) => can(kind, ['list'], there)),
    ...(live
      ? [...forPods, can(Pod, ['create'], { subresource: 'eviction' }), can(PodDisruptionBudget, ['list'])]
      : []),
  ];
}
