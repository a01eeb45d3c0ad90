import { PersistentVolume } from '@stowage/reconcile';
import { execute } from '@stowage/testing';
import { open } from 'node:fs/promises';
import { api, cluster, kubectl } from './support.ts';

/** A static block volume on one node, which is a loop device over a scratch file. */
export async function addDevice(name: string, storageClassName: string, node: string) {
  const file = `${cluster.kubeconfig}.${name}-${Date.now()}`;
  await execute('truncate', ['--size=32M', file]);
  const path = (await execute('losetup', ['--find', '--show', file])).trim();
  // A device that is detached while open is released when it is closed, and so also if this process dies.
  const handle = await open(path);
  await execute('losetup', ['--detach', path]);
  const onNode = { key: 'kubernetes.io/hostname', operator: 'In', values: [node] };
  await api.create(PersistentVolume, {
    metadata: { name },
    spec: {
      storageClassName,
      volumeMode: 'Block',
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '32Mi' },
      local: { path },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
    },
  });
  return {
    path,
    async remove() {
      await kubectl('delete', 'pv', name, '--timeout=2m');
      await handle.close();
    },
  };
}
