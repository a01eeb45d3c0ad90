import type { Deployment, Manifest, PersistentVolumeClaim, Pod } from '@stowage/reconcile';

type PodSpec = NonNullable<Pod['spec']>;

export const podSpec = (claimName: string, more: Partial<PodSpec> = {}, readOnly = false): PodSpec => ({
  containers: [{ name: 'app', image: 'app' }],
  volumes: [{ name: 'data', persistentVolumeClaim: { claimName, readOnly } }],
  ...more,
});

export const claimSpec = (more: PersistentVolumeClaim['spec'] = {}) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage: '1Gi' } },
  ...more,
});

/** What the specs of Deployments, ReplicaSets, StatefulSets and DaemonSets have in common. */
export const podsOf = (app: string, spec: PodSpec) =>
  ({
    selector: { matchLabels: { app } },
    template: { metadata: { labels: { app } }, spec },
  }) satisfies Manifest<Deployment>['spec'];
