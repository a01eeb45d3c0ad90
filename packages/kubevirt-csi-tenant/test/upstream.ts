import {
  ClusterRole,
  ClusterRoleBinding,
  crdFor,
  CSIDriver,
  DaemonSet,
  ServiceAccount,
  StorageClass,
  Type,
  type Kind,
} from '@stowage/reconcile';
import { Tenant } from '../src/api.ts';
import { DEFAULT, PLUGIN } from './support.ts';

const optional = (properties: Type.TProperties) => Type.Partial(Type.Object(properties));
const text = Type.String();

/** A CRD with the traits of Kubermatic's: no conditions, and none of our fields. */
export const narrowCrd = crdFor({
  ...Tenant,
  columns: undefined,
  schema: optional({
    spec: optional({
      storageClasses: Type.Array(
        optional({
          infraStorageClassName: text,
          isDefaultClass: Type.Boolean(),
          bus: text,
          labels: Type.Record(text, text),
          zones: Type.Array(text),
          regions: Type.Array(text),
          reclaimPolicy: text,
        }),
      ),
    }),
    status: optional({
      resourceConditions: Type.Array(
        optional({ resource: text, operationResult: text, reason: text, lastTransitionTime: text }),
      ),
    }),
  }),
});

export const upstreamSpec = {
  storageClasses: [
    {
      infraStorageClassName: 'sound',
      isDefaultClass: true,
      bus: 'scsi',
      reclaimPolicy: 'Delete',
      labels: { tier: 'gold' },
      zones: ['a'],
      regions: ['r'],
    },
    { infraStorageClassName: 'leaky' },
  ],
};

const mount = (name: string, mountPath: string) => ({ name, mountPath });
const hostPath = (name: string, path: string, type?: string) => ({ name, hostPath: { path, type } });
const container = (name: string, image: string, cpu: string, memory: string) => ({
  name,
  image: `quay.io/${image}`,
  imagePullPolicy: 'Always',
  resources: { requests: { cpu, memory } },
});

// Spelled out apart from the source, so that a change to our defaults shows as a restart.
const podSpec = {
  hostNetwork: true,
  serviceAccountName: 'kubevirt-csi-node',
  priorityClassName: 'system-node-critical',
  tolerations: [{ operator: 'Exists' }],
  containers: [
    {
      ...container('csi-driver', 'kubermatic/kubevirt-csi-driver:v0.4.5', '10m', '50Mi'),
      args: [
        '--endpoint=unix:/csi/csi.sock',
        '--node-name=$(KUBE_NODE_NAME)',
        '--run-node-service=true',
        '--run-controller-service=false',
      ],
      env: [{ name: 'KUBE_NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }],
      volumeMounts: [
        { ...mount('kubelet-dir', '/var/lib/kubelet'), mountPropagation: 'Bidirectional' },
        mount('plugin-dir', '/csi'),
        mount('device-dir', '/dev'),
        mount('udev', '/run/udev'),
      ],
      securityContext: { privileged: true, allowPrivilegeEscalation: true },
      ports: [{ name: 'healthz', containerPort: 10300, protocol: 'TCP' }],
      livenessProbe: {
        httpGet: { path: '/healthz', port: 'healthz' },
        initialDelaySeconds: 10,
        timeoutSeconds: 3,
        periodSeconds: 10,
        failureThreshold: 5,
      },
    },
    {
      ...container(
        'csi-node-driver-registrar',
        'openshift/origin-csi-node-driver-registrar:4.20.0',
        '5m',
        '20Mi',
      ),
      args: ['--csi-address=$(ADDRESS)', '--kubelet-registration-path=$(DRIVER_REG_SOCK_PATH)', '--v=5'],
      env: [
        { name: 'ADDRESS', value: '/csi/csi.sock' },
        { name: 'DRIVER_REG_SOCK_PATH', value: '/var/lib/kubelet/plugins/csi.kubevirt.io/csi.sock' },
      ],
      volumeMounts: [mount('plugin-dir', '/csi'), mount('registration-dir', '/registration')],
      securityContext: { privileged: true },
      lifecycle: {
        preStop: {
          exec: { command: ['/bin/sh', '-c', 'rm -rf /registration/csi.kubevirt.io-reg.sock /csi/csi.sock'] },
        },
      },
    },
    {
      ...container('csi-liveness-probe', 'openshift/origin-csi-livenessprobe:4.20.0', '5m', '20Mi'),
      args: ['--csi-address=/csi/csi.sock', '--probe-timeout=3s', '--health-port=10300'],
      volumeMounts: [mount('plugin-dir', '/csi')],
    },
  ],
  volumes: [
    hostPath('kubelet-dir', '/var/lib/kubelet', 'Directory'),
    hostPath('plugin-dir', '/var/lib/kubelet/plugins/csi.kubevirt.io/', 'DirectoryOrCreate'),
    hostPath('registration-dir', '/var/lib/kubelet/plugins_registry/', 'Directory'),
    hostPath('device-dir', '/dev', 'Directory'),
    hostPath('udev', '/run/udev'),
  ],
};

export function controlledBy({ metadata: { name, uid } }: Tenant) {
  return [
    {
      apiVersion: 'csiprovisioner.kubevirt.io/v1alpha1',
      kind: 'Tenant',
      name,
      uid,
      controller: true,
      blockOwnerDeletion: true,
    },
  ];
}

/** The objects as Kubermatic's operator leaves them for `upstreamSpec`. */
export function upstreamObjects(tenant: Tenant) {
  const ownerReferences = controlledBy(tenant);
  const named = (name: string, more = {}) => ({ metadata: { name, ownerReferences, ...more } });
  const labels = { app: 'kubevirt-csi-driver' };
  const term = (key: string, value: string) => ({
    matchLabelExpressions: [{ key: `topology.kubernetes.io/${key}`, values: [value] }],
  });
  const common = { provisioner: 'csi.kubevirt.io', allowVolumeExpansion: false };
  return [
    [CSIDriver, { ...named('csi.kubevirt.io'), spec: { attachRequired: true, podInfoOnMount: true } }],
    [ServiceAccount, named(PLUGIN.name, PLUGIN)],
    [
      ClusterRole,
      { ...named(PLUGIN.name), rules: [{ apiGroups: [''], resources: ['persistentvolumes'], verbs: ['*'] }] },
    ],
    [
      ClusterRoleBinding,
      {
        ...named(PLUGIN.name),
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: PLUGIN.name },
        subjects: [{ kind: 'ServiceAccount', ...PLUGIN }],
      },
    ],
    [
      DaemonSet,
      {
        ...named(PLUGIN.name, PLUGIN),
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } },
      },
    ],
    [
      StorageClass,
      {
        ...named('kubevirt-sound', { labels: { tier: 'gold' }, annotations: { [DEFAULT]: 'true' } }),
        ...common,
        parameters: { infraStorageClassName: 'sound', bus: 'scsi' },
        reclaimPolicy: 'Delete',
        allowedTopologies: [term('zone', 'a'), term('region', 'r')],
      },
    ],
    [
      StorageClass,
      {
        ...named('kubevirt-leaky', { annotations: { [DEFAULT]: 'false' } }),
        ...common,
        parameters: { infraStorageClassName: 'leaky', bus: '' },
        reclaimPolicy: '',
      },
    ],
  ] as [Kind, { metadata: { name: string } }][];
}
