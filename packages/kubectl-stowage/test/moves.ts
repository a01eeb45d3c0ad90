import { expect } from '@jest/globals';
import {
  folderOf,
  halfCopied,
  startKubelet,
  withData,
  WITHOUT_JOB_CONTROLLER,
} from '@stowage/claims/test/kubelet.ts';
import { addNode } from '@stowage/claims/test/pod-kubelet.ts';
import { PersistentVolume, PersistentVolumeClaim, StorageClass } from '@stowage/reconcile';
import { actionsOn, LOCAL_PROVISIONER, startCluster, startProvisioner, type Cluster } from '@stowage/testing';
import { execa } from 'execa';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const BIN = fileURLToPath(new URL('../dist/kubectl-stowage.js', import.meta.url));

export const CLAIM_SPEC = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export const result = (status: number, output: RegExp) => ({ status, output: expect.stringMatching(output) });

/** A cluster in which the real bin can move claims. */
export async function startMoves(flags = {}, crds = []) {
  const cluster = await startCluster({ crds, flags: { ...WITHOUT_JOB_CONTROLLER.flags, ...flags } });
  const { api } = cluster;
  await startProvisioner(cluster);
  await startKubelet(cluster);
  const node = await addNode(cluster);

  const addClass = (name: string, parameters = {}, more = {}) =>
    api.create(StorageClass, { metadata: { name }, provisioner: LOCAL_PROVISIONER, parameters, ...more });
  const edit = (kind, { metadata }, patch) => actionsOn(api).edit(kind, metadata, patch);

  /** A claim with data, and the command aimed at it. `make` is the claim's further fields, or creates it. */
  async function stage(
    make: { metadata?: object; spec?: object } | ((namespace: string) => Promise<unknown>) = {},
  ) {
    const ref = { namespace: await cluster.namespace(), name: 'data' };
    await (typeof make === 'function'
      ? make(ref.namespace)
      : api.create(PersistentVolumeClaim, {
          metadata: { ...ref, ...make.metadata },
          spec: { ...CLAIM_SPEC, ...make.spec },
        }));
    const old = await withData(api, ref);
    const start = (...args: string[]) =>
      cluster.spawn([
        process.execPath,
        BIN,
        'migrate',
        '--kubeconfig',
        cluster.kubeconfig,
        '-n',
        ref.namespace,
        'data',
        ...args,
      ]);
    const ended = async (command) => ({ status: await command.exited, output: command.output() });
    const now = async () => {
      const claim = (await api.get(PersistentVolumeClaim, ref))!;
      const volume = (await api.get(PersistentVolume, { name: claim.spec!.volumeName! }))!;
      expect([claim.status!.phase, await readFile(join(folderOf(volume), 'ledger'), 'utf8')]).toEqual([
        'Bound',
        'ours',
      ]);
      return { claim, volume };
    };
    /** Leaves an offline move into the class `slow` in mid-copy. */
    const interrupted = async (...args: string[]) => {
      const command = start('--to-class=slow', '--offline', '--yes', ...args);
      const copy = await halfCopied(api, old);
      await command.stop('SIGINT');
      return copy;
    };
    const oldVolume = { metadata: { name: old.spec!.volumeName! } };
    return {
      ref,
      old,
      oldVolume,
      start,
      ended,
      now,
      interrupted,
      run: (...args: string[]) => ended(start(...args)),
    };
  }
  return { cluster, node, stage, addClass, edit, shop: () => shopIn(cluster) };
}

/** A namespace for many claims, each of which holds its own name. */
async function shopIn(cluster: Cluster) {
  const { api } = cluster;
  const namespace = await cluster.namespace();
  const start = (...args: string[]) =>
    cluster.spawn([process.execPath, BIN, `--kubeconfig=${cluster.kubeconfig}`, ...args]);
  const ended = async (command) => ({ status: await command.exited, output: command.output() });
  const claim = async (name: string) => (await api.get(PersistentVolumeClaim, { namespace, name }))!;
  const volumeOf = async (name: string) =>
    (await api.get(PersistentVolume, { name: (await claim(name)).spec!.volumeName! }))!;
  const write = async (name: string, text: string) =>
    writeFile(join(folderOf(await volumeOf(name)), 'ledger'), text);
  const fill = async (name: string) => {
    const bound = await withData(api, { namespace, name });
    await write(name, name);
    return bound;
  };
  return {
    ...{ namespace, ended, claim, volumeOf, write, fill },
    start: (...args: string[]) => start(...args, '-n', namespace),
    run: (...args: string[]) => ended(start(...args, ...(args[0] === 'restore' ? [] : ['-n', namespace]))),
    /** The object that `-o json` prints, with the exit status. */
    async json(...args: string[]) {
      const words = [BIN, `--kubeconfig=${cluster.kubeconfig}`, ...args, '-n', namespace, '-ojson'];
      const { stdout, stderr, exitCode } = await execa(process.execPath, words, { reject: false });
      return { status: exitCode, ...JSON.parse(stdout || JSON.stringify({ stderr })) };
    },
    async add(name: string, spec = {}, metadata = {}) {
      await api.create(PersistentVolumeClaim, {
        metadata: { namespace, name, ...metadata },
        spec: { ...CLAIM_SPEC, ...spec },
      });
      return fill(name);
    },
    /** Each claim's class and what it holds, as `fast:data`. */
    state: (...names: string[]) =>
      Promise.all(
        names.map(async (name) => {
          const volume = await volumeOf(name);
          return `${volume.spec!.storageClassName}:${await readFile(join(folderOf(volume), 'ledger'), 'utf8')}`;
        }),
      ),
  };
}
