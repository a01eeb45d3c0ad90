import { expect } from '@jest/globals';
import {
  ConfigMap,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  type Manifest,
  type ObjectMeta,
  type Ref,
} from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, type Cluster } from '@stowage/testing';
import { crds } from '../src/api.ts';
import { Session, VDICluster } from '../src/kvdi/api.ts';
import { actorsOn, template } from './fixtures.ts';

export const allCrds = [...crds, VDICluster, Session];

/** A VDICluster of the test's own, with a class and two namespaces. The map is in `here`. */
export async function kvdiOn(cluster: Cluster) {
  const { api } = cluster;
  const [here, there] = [await cluster.namespace(), await cluster.namespace()];
  const name = here;
  const label = `userdata.stowage.dev/${name}`;
  const mapRef = { namespace: here, name: `${name}-userdata-volume-map` };
  // So that no other test's claim can take a volume while it is free.
  await api.create(StorageClass, {
    metadata: { name },
    provisioner: LOCAL_PROVISIONER,
    allowVolumeExpansion: true,
  });
  const userdataSpec = { ...template, storageClassName: name };
  const { volume, claim } = actorsOn(api);

  /** The claims among which kvdi looks for the one to mount. */
  const offered = (namespace: string, user: string) =>
    api.list(PersistentVolumeClaim, { namespace, labels: { matchLabels: { [label]: user } } });

  const bound = (find: () => Promise<PersistentVolumeClaim[]>) =>
    eventually(async () => {
      const claims = await find();
      expect(claims).toMatchObject([{ status: { phase: 'Bound' } }]);
      const volumeName = claims[0]!.spec!.volumeName!;
      expect((await volume(volumeName)).metadata.annotations).toHaveProperty(['stowage.dev/user']);
      return { ...claims[0]!.metadata, volumeName };
    });

  return {
    ...{ here, there, name, label, mapRef, userdataSpec, offered },
    ref: { name },
    owner: (user: string) => ({ pool: `vdicluster:${name}`, user }),
    create: (spec: VDICluster['spec'] = {}, annotations?: Record<string, string>) =>
      api.create(VDICluster, {
        metadata: { name, annotations: { 'stowage.dev/namespaces': `${here},${there}`, ...annotations } },
        spec: { appNamespace: here, userdataSpec, userdataSelector: { matchLabel: label }, ...spec },
      }),
    async start(namespace: string, user?: string, metadata: Partial<ObjectMeta> = {}) {
      const ref = { namespace, name: metadata.name ?? 'desktop' };
      const spec = { vdiCluster: name, template: 'xfce', user };
      await api.create(Session, { metadata: { ...metadata, ...ref }, spec });
      return ref;
    },
    /** Waits for the one claim that kvdi would mount, and until its volume is recorded. */
    mounted: (namespace: string, user: string) => bound(() => offered(namespace, user)),
    mountedByName: (ref: Ref) => bound(async () => [await claim(ref)]),
    mapIs: (data: Record<string, string>, ref = mapRef) =>
      eventually(async () => expect((await api.get(ConfigMap, ref))!.data ?? {}).toEqual(data)),

    // What kvdi's own volume step leaves behind.
    oldMap: (data: Record<string, string>) => api.create(ConfigMap, { metadata: mapRef, data }),
    async oldVolume(suffix: string, claimRef?: Ref & { uid: string }) {
      const manifest: Manifest<PersistentVolume> = {
        metadata: {
          name: `${name}-${suffix}`,
          annotations: { 'pv.kubernetes.io/provisioned-by': LOCAL_PROVISIONER },
        },
        spec: {
          storageClassName: name,
          accessModes: template.accessModes,
          capacity: template.resources.requests,
          persistentVolumeReclaimPolicy: 'Retain',
          hostPath: { path: `${cluster.folder}/${name}-${suffix}` },
          claimRef,
        },
      };
      await api.create(PersistentVolume, manifest);
      await eventually(async () => (await volume(manifest.metadata.name)).status?.phase !== 'Pending');
      return manifest.metadata.name;
    },
    async oldClaim(namespace: string, user: string, more: Partial<ObjectMeta> = {}) {
      const labels = { desktopUser: user, vdiCluster: name, vdiComponent: 'desktop' };
      const { metadata } = await api.create(PersistentVolumeClaim, {
        metadata: { namespace, name: `${name}-${user}-userdata`, labels, ...more },
        spec: userdataSpec,
      });
      await eventually(async () => (await claim(metadata)).status?.phase === 'Bound');
      const volumeName = (await claim(metadata)).spec!.volumeName!;
      await eventually(async () => (await volume(volumeName)).status?.phase === 'Bound');
      return { ...metadata, volumeName };
    },
  };
}
