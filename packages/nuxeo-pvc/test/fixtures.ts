import { expect } from '@jest/globals';
import {
  conditionOf,
  Event,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
  type Api,
} from '@stowage/reconcile';
import { eventually, LOCAL_PROVISIONER, startProvisioner, type Cluster, type Stage } from '@stowage/testing';
import { Nuxeo, type StorageEntry } from '../src/api.ts';
import { controllersFor } from '../src/controller.ts';

export const operator = () => ({
  name: 'stowage-nuxeo-pvc',
  controllers: controllersFor({ namespace: 'default' }),
});

export const RECREATE = { 'stowage.dev/on-immutable-change': 'Recreate' };
export const MIGRATE = { 'stowage.dev/on-immutable-change': 'Migrate' };
export const DELETE = { 'stowage.dev/unwanted-claims': 'Delete' };

/** Beside the default class `local`, there are `fast`, and `fixed`, which cannot expand. */
export async function provideStorage(cluster: Cluster) {
  await startProvisioner(cluster);
  for (const [name, allowVolumeExpansion] of [
    ['fast', true],
    ['fixed', false],
  ] as const) {
    await cluster.api.create(StorageClass, {
      metadata: { name },
      provisioner: LOCAL_PROVISIONER,
      allowVolumeExpansion,
    });
  }
}

export const binaries = (size: string | number = '1Gi'): StorageEntry => ({ storageType: 'Binaries', size });

export const claimSpec = (storage = '1Gi', more = {}) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage } },
  ...more,
});

/** A template entry for the claim `data`. */
export const data = (size = '1Gi', spec = {}, metadata = {}): StorageEntry => ({
  storageType: 'Data',
  size: 'not read',
  volumeClaimTemplate: { metadata: { name: 'data', ...metadata }, spec: claimSpec(size, spec) },
});

export const mounted = (claimName: string): StorageEntry => ({
  storageType: 'Connect',
  volumeSource: { persistentVolumeClaim: { claimName } },
});

/** What a user does with one Nuxeo and sees of it. */
export class Site {
  readonly api: Api;
  readonly ref: { namespace: string; name: string };
  /** How it waits. An exploration must know when its steps are blocked, and so puts its own here. */
  until: Stage['until'] = eventually;

  constructor(api: Api, namespace: string, name = 'archive') {
    this.api = api;
    this.ref = { namespace, name };
  }

  /** Creates or updates the Nuxeo, with one node set. */
  ask(storage: StorageEntry[], annotations: Record<string, string> = {}) {
    return this.askFor([{ name: 'web', replicas: 1, storage }], annotations);
  }

  askFor(nodeSets: Nuxeo['spec']['nodeSets'], annotations: Record<string, string> = {}) {
    return this.until(() =>
      this.api.apply(Nuxeo, { metadata: { ...this.ref, annotations }, spec: { nodeSets } }),
    );
  }

  /** Deletes the Nuxeo, and waits until it is gone. */
  async remove() {
    await this.until(async () => this.api.delete(Nuxeo, (await this.nuxeo())!));
    await this.until(async () => !(await this.nuxeo()));
  }

  nuxeo() {
    return this.api.get(Nuxeo, this.ref);
  }

  /** Waits until the status of the current spec shows exactly these claims, in these states. */
  reports(states: Record<string, string>) {
    const text = (pairs: unknown[][]) =>
      pairs
        .map((pair) => pair.join('='))
        .sort()
        .join();
    return this.until(async () => {
      const { metadata, status = {} } = (await this.nuxeo())!;
      const claims = status.claims ?? [];
      const seen = text(claims.map(({ name = '', state }) => [name, state]));
      if (status.observedGeneration !== metadata.generation || seen !== text(Object.entries(states)))
        throw new Error(`Generation ${metadata.generation} has the status ${JSON.stringify(status)}`);
      return { ...conditionOf({ status }, 'Ready')!, claims, warnings: status.warnings };
    });
  }

  claim(name: string) {
    return this.api.get(PersistentVolumeClaim, { ...this.ref, name });
  }

  claims() {
    return this.api.list(PersistentVolumeClaim, { namespace: this.ref.namespace });
  }

  /** Waits until the claim is bound and passes the check. */
  bound(name: string, check: (claim: PersistentVolumeClaim) => boolean = () => true) {
    return this.until(async () => {
      const claim = await this.claim(name);
      if (claim?.status?.phase !== 'Bound' || !check(claim))
        throw new Error(`Claim ${name} is ${JSON.stringify(claim)}`);
      return claim;
    });
  }

  /** The very same claim is there, on the same volume, and is not being deleted. */
  async expectIntact({ metadata, spec }: PersistentVolumeClaim) {
    const now = await this.claim(metadata.name);
    expect([now?.metadata.uid, now?.spec!.volumeName]).toEqual([metadata.uid, spec!.volumeName]);
    expect(now!.metadata.deletionTimestamp).toBeUndefined();
  }

  makeClaim(name: string, metadata = {}) {
    return this.api.create(PersistentVolumeClaim, {
      metadata: { ...this.ref, name, ...metadata },
      spec: claimSpec(),
    });
  }

  editClaim(name: string, patch: object) {
    return this.until(async () => this.api.patch(PersistentVolumeClaim, (await this.claim(name))!, patch));
  }

  deleteClaim(name: string) {
    return this.until(async () => this.api.delete(PersistentVolumeClaim, (await this.claim(name))!));
  }

  volumeOf(claim: PersistentVolumeClaim) {
    return this.api.get(PersistentVolume, { name: claim.spec!.volumeName! });
  }

  /** Starts a pod on the claim, and resolves to a function that removes it. */
  async startPod(name: string, claimName: string, { scheduled = true } = {}) {
    const pod = await this.until(() =>
      this.api.create(Pod, {
        metadata: { ...this.ref, name },
        spec: {
          nodeName: scheduled ? 'node-a' : undefined,
          containers: [{ name: 'nuxeo', image: 'nuxeo' }],
          volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
        },
      }),
    );
    return () => this.api.delete(Pod, pod, { gracePeriodSeconds: 0 });
  }

  /** Waits for this many Events of a reason, and resolves to them as `Type: text`. */
  events(reason: string, count = 1) {
    return this.until(async () => {
      const all = await this.api.list(Event, { namespace: this.ref.namespace });
      const ours = all.filter((event) => event.regarding?.name === this.ref.name && event.reason === reason);
      if (ours.length < count)
        throw new Error(`There are only ${all.map((event) => event.reason).join(', ')}`);
      return ours.map(({ type, note }) => `${type}: ${note}`);
    });
  }
}
