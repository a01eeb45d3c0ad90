import type { DaemonSet, Manifest, Pod } from '@stowage/reconcile';
import { posix } from 'node:path';
import { DRIVER, DRIVER_NAMESPACE, PLUGIN, type ContainerOptions, type PluginOptions } from '../api.ts';

// Every default here, down to the order of lists and the trailing slashes, is what Kubermatic's operator writes.
// Any difference would restart the plugin on every node at a take-over.

export type PodSpec = NonNullable<Pod['spec']>;
type Container = PodSpec['containers'][number];

const SOCKET = '/csi/csi.sock';
const HEALTH_PORT = 10300;

export const CONTAINERS = {
  driver: { image: 'kubermatic/kubevirt-csi-driver:v0.4.5', cpu: '10m', memory: '50Mi' },
  registrar: { image: 'openshift/origin-csi-node-driver-registrar:4.20.0', cpu: '5m', memory: '20Mi' },
  livenessProbe: { image: 'openshift/origin-csi-livenessprobe:4.20.0', cpu: '5m', memory: '20Mi' },
};

export function daemonSetWith(spec: PodSpec): Manifest<DaemonSet> {
  const labels = { app: 'kubevirt-csi-driver' };
  return {
    metadata: { namespace: DRIVER_NAMESPACE, name: PLUGIN },
    spec: {
      selector: { matchLabels: labels },
      // Two plugins on one node would share the socket and the host port.
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 1, maxSurge: 0 } },
      template: { metadata: { labels }, spec },
    },
  };
}

export function podSpecFor(options: PluginOptions, registry: string): PodSpec {
  const kubeletDir = posix.resolve(options.kubeletDir || '/var/lib/kubelet');
  const pluginDir = `${kubeletDir}/plugins/${DRIVER}/`;
  const tunable = (container: keyof typeof CONTAINERS): Partial<Container> => {
    const { image, ...requests } = CONTAINERS[container];
    const chosen: ContainerOptions = options[container] ?? {};
    return {
      image: chosen.image || `${registry}/${image}`,
      imagePullPolicy: options.imagePullPolicy || 'Always',
      resources: (chosen.resources as Container['resources']) ?? { requests },
    };
  };
  return {
    hostNetwork: true,
    serviceAccountName: PLUGIN,
    priorityClassName: 'system-node-critical',
    tolerations: options.tolerations ?? [{ operator: 'Exists' }],
    nodeSelector: options.nodeSelector,
    // The server refuses to apply a list with a repeated name.
    imagePullSecrets: [...new Map(options.imagePullSecrets?.map((secret) => [secret.name, secret])).values()],
    containers: [
      { ...driver(kubeletDir), ...tunable('driver') },
      { ...registrar(pluginDir), ...tunable('registrar') },
      { ...livenessProbe, ...tunable('livenessProbe') },
    ],
    volumes: [
      { name: 'kubelet-dir', hostPath: { path: kubeletDir, type: 'Directory' } },
      { name: 'plugin-dir', hostPath: { path: pluginDir, type: 'DirectoryOrCreate' } },
      { name: 'registration-dir', hostPath: { path: `${kubeletDir}/plugins_registry/`, type: 'Directory' } },
      { name: 'device-dir', hostPath: { path: '/dev', type: 'Directory' } },
      { name: 'udev', hostPath: { path: '/run/udev' } },
    ],
  };
}

function driver(kubeletDir: string): Container {
  return {
    name: 'csi-driver',
    args: [
      `--endpoint=unix:${SOCKET}`,
      '--node-name=$(KUBE_NODE_NAME)',
      '--run-node-service=true',
      '--run-controller-service=false',
    ],
    env: [
      { name: 'KUBE_NODE_NAME', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'spec.nodeName' } } },
    ],
    securityContext: { privileged: true, allowPrivilegeEscalation: true },
    ports: [{ name: 'healthz', containerPort: HEALTH_PORT, protocol: 'TCP' }],
    livenessProbe: {
      httpGet: { path: '/healthz', port: 'healthz' },
      initialDelaySeconds: 10,
      timeoutSeconds: 3,
      periodSeconds: 10,
      failureThreshold: 5,
    },
    volumeMounts: [
      { name: 'kubelet-dir', mountPath: kubeletDir, mountPropagation: 'Bidirectional' },
      { name: 'plugin-dir', mountPath: '/csi' },
      { name: 'device-dir', mountPath: '/dev' },
      { name: 'udev', mountPath: '/run/udev' },
    ],
  };
}

function registrar(pluginDir: string): Container {
  return {
    name: 'csi-node-driver-registrar',
    args: ['--csi-address=$(ADDRESS)', '--kubelet-registration-path=$(DRIVER_REG_SOCK_PATH)', '--v=5'],
    env: [
      { name: 'ADDRESS', value: SOCKET },
      { name: 'DRIVER_REG_SOCK_PATH', value: `${pluginDir}csi.sock` },
    ],
    securityContext: { privileged: true },
    lifecycle: {
      preStop: { exec: { command: ['/bin/sh', '-c', `rm -rf /registration/${DRIVER}-reg.sock ${SOCKET}`] } },
    },
    volumeMounts: [
      { name: 'plugin-dir', mountPath: '/csi' },
      { name: 'registration-dir', mountPath: '/registration' },
    ],
  };
}

const livenessProbe: Container = {
  name: 'csi-liveness-probe',
  args: [`--csi-address=${SOCKET}`, '--probe-timeout=3s', `--health-port=${HEALTH_PORT}`],
  volumeMounts: [{ name: 'plugin-dir', mountPath: '/csi' }],
};
