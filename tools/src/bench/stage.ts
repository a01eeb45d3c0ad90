import { defineKind, Type, type Condition, type Kind, type KubeObject } from '@stowage/reconcile';
import { execute, startCluster, type Cluster, type ClusterSetup } from '@stowage/testing';
import { binOf, type ControllerName } from '../workspace.ts';

/** A custom resource as a user's script sees it. */
export interface Custom<Status = unknown> extends KubeObject {
  spec?: unknown;
  status?: Status;
}

export const PATIENCE = { withinMs: 600_000 };

function custom<Status>(
  apiVersion: string,
  kind: string,
  plural: string,
  scope: Kind['scope'] = 'Namespaced',
): Kind<Custom<Status>> {
  const [group = '', version = ''] = apiVersion.split('/');
  return defineKind({ group, version, kind, plural, scope, schema: Type.Object({}) });
}

export const ClientMount = custom<{ allReady?: boolean; mounts?: { state: string }[] }>(
  'dataworkflowservices.github.io/v1alpha7',
  'ClientMount',
  'clientmounts',
);
export const Runtime = custom<{ use?: string }>(
  'storage.tkestack.io/v1',
  'PersistentVolumeClaimRuntime',
  'persistentvolumeclaimruntimes',
);
export const Pool = custom('stowage.dev/v1alpha1', 'UserVolumePool', 'uservolumepools', 'Cluster');
export const Request = custom<{ volumeName?: string; conditions?: Condition[] }>(
  'stowage.dev/v1alpha1',
  'UserVolumeRequest',
  'uservolumerequests',
);
export const Receipt = custom('stowage.dev/v1alpha1', 'UserVolumeReceipt', 'uservolumereceipts', 'Cluster');
export const Nuxeo = custom('appzygy.net/v1alpha1', 'Nuxeo', 'nuxeos');
export const Tenant = custom('csiprovisioner.kubevirt.io/v1alpha1', 'Tenant', 'tenants', 'Cluster');

/** A new control plane with the controllers' CRDs, for as long as the work takes. */
export async function onCluster<T>(
  controllers: readonly ControllerName[],
  setup: ClusterSetup,
  work: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const cluster = await startCluster(setup);
  try {
    const printing = controllers.map((name) => execute(process.execPath, [binOf(name), 'crds']));
    const crds = (await Promise.all(printing)).join('');
    if (crds) {
      await cluster.apply(crds);
      await cluster.kubectl('wait', '--for=condition=Established', 'crd', '--all');
    }
    return await work(cluster);
  } finally {
    await cluster.stop();
  }
}

/** Does the work for each number below `count`, 16 at a time. */
export async function forEachOf(count: number, work: (i: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: 16 }, worker));
}

/** Resolves to the time at which a watch, from an object's version on, first shows what is wanted. */
export async function whenSeen<T extends KubeObject>(
  { api }: Cluster,
  kind: Kind<T>,
  { metadata: { namespace, name, resourceVersion } }: KubeObject,
  wanted: (object: T, type: string) => boolean,
): Promise<number> {
  const signal = AbortSignal.timeout(60_000);
  const fields = { 'metadata.name': name };
  for await (const { object, type } of api.watch(kind, { namespace, fields, resourceVersion, signal })) {
    if (wanted(object, type)) return performance.now();
  }
  throw new Error(`${kind.kind} ${name} did not change as it should`);
}
