import {
  ClusterRole,
  ClusterRoleBinding,
  CSIDriver,
  DaemonSet,
  ServiceAccount,
  StorageClass,
  type Kind,
  type Ref,
} from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { accountOf, commandOf } from '../bins.ts';
import { ROOT } from '../workspace.ts';
import { Results, type Settings } from './figures.ts';
import { onCluster, whenSeen } from './stage.ts';

const PLUGIN = { namespace: 'kubevirt-csi-driver', name: 'kubevirt-csi-node' };

/** Each object that a Tenant yields, with a harmful edit. A ServiceAccount has only its marks to lose. */
const EDITS: [Kind, Ref, object][] = [
  [CSIDriver, { name: 'csi.kubevirt.io' }, { spec: { podInfoOnMount: false } }],
  [ServiceAccount, PLUGIN, { metadata: { labels: null } }],
  [ClusterRole, { name: PLUGIN.name }, { rules: [] }],
  [ClusterRoleBinding, { name: PLUGIN.name }, { subjects: [] }],
  [DaemonSet, PLUGIN, { spec: { template: { spec: { priorityClassName: null } } } }],
  [StorageClass, { name: 'kubevirt-fast' }, { allowVolumeExpansion: false }],
];

/** How long kubevirt-csi-tenant, under its own permissions, takes to undo an edit and a deletion. */
export async function repairing({ runs }: Settings): Promise<void> {
  const results = new Results();
  await onCluster(['kubevirt-csi-tenant'], { controllerManager: false }, async (cluster) => {
    const { api } = cluster;
    const { kubeconfig } = await accountOf(cluster, 'kubevirt-csi-tenant');
    cluster.spawn(commandOf('kubevirt-csi-tenant', `--kubeconfig=${kubeconfig}`));
    await cluster.kubectl('apply', `--filename=${ROOT}packages/kubevirt-csi-tenant/examples/1-tenant.yaml`);
    for (let run = 0; run < runs; run++) {
      for (const [kind, ref, edit] of EDITS) {
        await eventually(async () => (await api.get(kind, ref)) !== undefined);
        const editing = performance.now();
        const edited = await api.patch(kind, (await api.get(kind, ref)) ?? missing(kind), edit);
        const undone = await whenSeen(cluster, kind, edited, () => true);
        const deleting = performance.now();
        await api.delete(kind, (await api.get(kind, ref)) ?? missing(kind));
        const back = await whenSeen(cluster, kind, edited, (_, type) => type === 'ADDED');
        results.add(kind.kind, { 'Edit (ms)': undone - editing, 'Deletion (ms)': back - deleting });
      }
    }
  });
  results.print();
}

function missing({ kind }: Kind): never {
  throw new Error(`The ${kind} is missing`);
}
