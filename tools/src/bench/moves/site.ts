import { connect, PersistentVolume, PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER } from '@stowage/testing';
import { realCluster } from '../../cluster/real-cluster.ts';
import { PATIENCE } from '../stage.ts';
import type { Volume } from './volumes.ts';
import { Writer } from './writer.ts';

export const cluster = await realCluster();
export const api = connect({ kubeconfig: cluster.kubeconfig });

/** Each move goes from one to the other. */
const CLASSES = ['bench-one', 'bench-other'] as const;
for (const name of CLASSES)
  await api.create(StorageClass, { metadata: { name }, provisioner: LOCAL_PROVISIONER });

/** A namespace with one volume's files and their writer, which the contestants move in turn. */
export class Site {
  readonly namespace: string;
  readonly writer: Writer;
  /** The claim that has the files. rsync cannot keep its name. */
  claimName = 'data';
  readonly #size: string;

  private constructor(namespace: string, size: string, writer: Writer) {
    this.namespace = namespace;
    this.#size = size;
    this.writer = writer;
  }

  static async create(namespace: string, volume: Volume): Promise<Site> {
    await cluster.kubectl('create', 'namespace', namespace);
    const site = new Site(namespace, volume.size, await Writer.in(api, namespace, volume));
    await site.addClaim(site.claimName, CLASSES[0]);
    return site;
  }

  async addClaim(name: string, storageClassName: string): Promise<void> {
    await api.create(PersistentVolumeClaim, {
      metadata: { namespace: this.namespace, name },
      spec: {
        storageClassName,
        accessModes: ['ReadWriteOnce'],
        resources: { requests: { storage: this.#size } },
      },
    });
  }

  /** Waits for the claim to be bound. */
  volume(): Promise<PersistentVolume> {
    return eventually(async () => {
      const claim = await api.get(PersistentVolumeClaim, { namespace: this.namespace, name: this.claimName });
      const volume = await api.get(PersistentVolume, { name: claim?.spec?.volumeName ?? 'none' });
      if (!volume) throw new Error(`${this.claimName} has no volume`);
      return volume;
    }, PATIENCE);
  }

  /** Where the files are on this machine. */
  async path(): Promise<string> {
    const path = (await this.volume()).spec?.local?.path;
    if (!path) throw new Error(`The volume of ${this.claimName} is not a local one`);
    return path;
  }

  async otherClass(): Promise<string> {
    return CLASSES[(await this.volume()).spec?.storageClassName === CLASSES[0] ? 1 : 0];
  }

  /** Deletes the claims and volumes that moves have left, and waits until their files are gone. */
  async removeAllBut(kept?: string): Promise<void> {
    for (const claim of await api.list(PersistentVolumeClaim, { namespace: this.namespace }))
      if (claim.spec?.volumeName !== kept) await api.delete(PersistentVolumeClaim, claim);
    const others = async (): Promise<string[]> =>
      (await api.list(PersistentVolume)).map(({ metadata }) => metadata.name).filter((name) => name !== kept);
    await eventually(async () => {
      const names = await others();
      for (const name of names)
        await cluster.kubectl(
          'patch',
          'pv',
          name,
          '-p',
          '{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}',
        );
      return names.length === 0;
    }, PATIENCE);
  }
}
