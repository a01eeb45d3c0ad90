import {
  connect,
  CustomResourceDefinition,
  defineKind,
  PersistentVolume,
  PersistentVolumeClaim,
  Type,
} from '@stowage/reconcile';
import { realCluster } from '../tools/src/cluster/real-cluster.ts';
import { runDemo } from '../tools/src/demo/run.ts';
import type { ControllerName } from '../tools/src/workspace.ts';

export const cluster = await realCluster();
export const { kubectl } = cluster;
export const api = connect({ kubeconfig: cluster.kubeconfig });

/** Two nodes, and volumes that are real file systems. kind has one node, and plain folders. */
export const isPrivateCluster = process.env['STOWAGE_ENTER'] !== undefined;

export const demo = (controller: ControllerName) =>
  runDemo(controller, { kubectl, hasNode: true, print: () => undefined });

/** A namespace that admits only pods of the restricted Pod Security level. */
export async function restrictedNamespace(name: string) {
  await kubectl('create', 'namespace', name);
  await kubectl('label', 'namespace', name, 'pod-security.kubernetes.io/enforce=restricted');
}

/** Every claim, volume and custom resource that is not being deleted, with its UID. */
export async function stored() {
  const custom = (await api.list(CustomResourceDefinition)).map(({ spec }) =>
    defineKind({
      group: spec.group,
      version: spec.versions[0]!.name,
      kind: spec.names.kind,
      plural: spec.names.plural,
      scope: spec.scope as 'Cluster',
      schema: Type.Object({}),
    }),
  );
  const lists = await Promise.all(
    [PersistentVolumeClaim, PersistentVolume, ...custom].map((kind) => api.list<PersistentVolume>(kind)),
  );
  return lists
    .flat()
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.uid}`)
    .sort();
}

/** The entries of a namespace's pods' logs at the level `error`, and each line that is not JSON. */
export async function errorsLoggedIn(namespace: string) {
  const log = await kubectl('logs', '-n', namespace, '--selector=app.kubernetes.io/name', '--tail=-1');
  if (!log.includes('"Started"')) throw new Error(`No controller has logged in ${namespace}`);
  return log
    .split('\n')
    .filter((line) => line && (!line.startsWith('{') || JSON.parse(line).level === 'error'));
}
