import type { Manifest, PersistentVolume, PersistentVolumeClaim, Pod, Ref } from '@stowage/reconcile';

export const CLAIM_SPEC = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export function clientMountSpec(desiredState: string): object {
  const device = { type: 'lustre', lustre: { fileSystemName: 'scratch', mgsAddresses: '192.0.2.10@tcp' } };
  const mount = {
    mountPath: '/mnt/scratch',
    type: 'lustre',
    targetType: 'directory',
    options: '',
    setPermissions: false,
    device,
  };
  return { node: 'compute-01', desiredState, mounts: [mount] };
}

export function volumeFor(name: string, claim: Ref & { uid: string }): Manifest<PersistentVolume> {
  return {
    metadata: { name },
    spec: {
      accessModes: CLAIM_SPEC.accessModes,
      capacity: { storage: '1Gi' },
      storageClassName: 'bench',
      persistentVolumeReclaimPolicy: 'Retain',
      csi: { driver: 'disk.example.org', volumeHandle: name },
      claimRef: {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        namespace: claim.namespace,
        name: claim.name,
        uid: claim.uid,
      },
    },
  };
}

export function claimOn(metadata: Ref, volumeName: string): Manifest<PersistentVolumeClaim> {
  return { metadata, spec: { ...CLAIM_SPEC, storageClassName: 'bench', volumeName } };
}

/** A pod that mounts the claim of its own name. With its status and managed fields, it is about 8 KiB of JSON. */
export function podFor(ref: Ref, nodeName: string): Manifest<Pod> {
  const numbered = (count: number, stem: string): [string, string][] =>
    Array.from({ length: count }, (_, i) => [`${stem}${i}`, `${ref.name}-value-${i}`]);
  const probe = { httpGet: { path: '/healthz', port: 8080 } };
  const container = {
    image: 'registry.example.org/team/application:1.2.3',
    env: numbered(10, 'SETTING_').map(([name, value]) => ({ name, value })),
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
    livenessProbe: probe,
    readinessProbe: probe,
  };
  return {
    metadata: {
      namespace: ref.namespace,
      name: ref.name,
      labels: Object.fromEntries(numbered(6, 'example.org/label-')),
      annotations: Object.fromEntries(numbered(4, 'example.org/note-')),
    },
    spec: {
      nodeName,
      containers: ['application', 'sidecar'].map((name) => ({ ...container, name })),
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: ref.name } }],
    },
  };
}

export const RUNNING = {
  phase: 'Running',
  conditions: ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'].map((type) => ({
    type,
    status: 'True',
    lastTransitionTime: '2026-01-01T00:00:00Z',
  })),
};
