import { StorageClass, type Manager } from '@stowage/reconcile';
import { join } from 'node:path';
import type { Cluster } from '../control-plane/cluster.ts';
import { attaching } from './attach.ts';
import { folders, oneAtATime, type Disks } from './disks.ts';
import { expanding } from './expand.ts';
import { modifying } from './modify.ts';
import { provisioning } from './provision.ts';
import { reclaiming } from './reclaim.ts';
import { LOCAL_PROVISIONER } from './volumes.ts';

/**
 * Gives the cluster dynamic volumes that can grow: by default a `hostPath` folder each, whose size is recorded but
 * not enforced. It creates the default class `local`; make more with {@link LOCAL_PROVISIONER}, and give them real
 * drivers' habits by their parameters.
 */
export async function startProvisioner(
  cluster: Pick<Cluster, 'api' | 'run' | 'folder'>,
  disks: Disks = folders(join(cluster.folder, 'volumes')),
): Promise<Manager> {
  await cluster.api.apply(StorageClass, {
    metadata: { name: 'local', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner: LOCAL_PROVISIONER,
    allowVolumeExpansion: true,
  });
  const storage = oneAtATime(disks);
  return cluster.run({
    name: 'local-provisioner',
    controllers: [provisioning(storage), expanding(storage), modifying(), attaching(), reclaiming(storage)],
  });
}
