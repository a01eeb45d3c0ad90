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
import {
  actionsOn,
  eventually,
  LOCAL_PROVISIONER,
  startProvisioner,
  type Cluster,
  type Invariant,
  type Stage,
} from '@stowage/testing';
import { App } from './app.ts';

export const RECREATE = { 'stowage.dev/on-immutable-change': 'Recreate' };
export const MIGRATE = { 'stowage.dev/on-immutable-change': 'Migrate' };
export const EVICT = { 'stowage.dev/evict-for-moves': 'true' };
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

export const claimSpec = (storage = '1Gi', more = {}) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage } },
  ...more,
});

/** What a user does with one owner of claims and sees of it. */
export class Site {
  kind = App;
  readonly api: Api;
  readonly ref: { namespace: string; name: string };
  /** How it waits. An exploration must know when its steps are blocked, and so puts its own here. */
  until: Stage['until'] = eventually;

  constructor(api: Api, namespace: string, name = 'archive') {
    this.api = api;
    this.ref = { namespace, name };
  }

  /** Creates or updates the owner. */
  ask(claims: object[], annotations: Record<string, string> = {}) {
    return this.apply({ claims }, annotations);
  }

  apply(spec: object, annotations: Record<string, string> = {}) {
    return this.until(() => this.api.apply(this.kind, { metadata: { ...this.ref, annotations }, spec }));
  }

  /** Deletes the owner, and waits until it is gone. */
  async remove() {
    await this.until(async () => this.api.delete(this.kind, (await this.owner())!));
    await this.until(async () => !(await this.owner()));
  }

  owner() {
    return this.api.get(this.kind, this.ref);
  }

  /** Waits until the status of the current spec shows exactly these claims, in these states. */
  reports(states: Record<string, string>) {
    const text = (pairs: unknown[][]) =>
      pairs
        .map((pair) => pair.join('='))
        .sort()
        .join();
    return this.until(async () => {
      const { metadata, status = {} } = (await this.owner())!;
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
    return actionsOn(this.api, this.until).edit(PersistentVolumeClaim, { ...this.ref, name }, patch);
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
          containers: [{ name: 'app', image: 'app' }],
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

/** Every volume stays, is never free for a stranger, and is retained before its claim starts to go. */
export const noVolumeIsLost: Invariant = (world, before) =>
  before.list(PersistentVolume).every(({ metadata, status }) => {
    const volume = world.get(PersistentVolume, metadata);
    if (!volume || (status?.phase === 'Bound' && volume.status?.phase === 'Available')) return false;
    const { claimRef, persistentVolumeReclaimPolicy } = volume.spec!;
    const claim = world
      .list(PersistentVolumeClaim)
      .find((candidate) => candidate.metadata.uid === claimRef?.uid);
    return (
      persistentVolumeReclaimPolicy === 'Retain' || (claim !== undefined && !claim.metadata.deletionTimestamp)
    );
  });
