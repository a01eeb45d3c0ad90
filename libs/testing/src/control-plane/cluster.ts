import {
  connect,
  crdFor,
  createLog,
  CustomResourceDefinition,
  Namespace,
  ServiceAccount,
  startManager,
  type Api,
  type Kind,
  type Manager,
  type ManagerOptions,
  type Operator,
} from '@stowage/reconcile';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { execute } from '../programs/execute.ts';
import { CONTROL_PLANE, type Programs } from '../programs/kubernetes.ts';
import { ensurePrograms } from '../programs/programs.ts';
import { createAccount } from './accounts.ts';
import { eventually } from './eventually.ts';
import { writeKubeconfig, type Login } from './kubeconfig.ts';
import { Servers, type ServerSetup } from './servers.ts';
import { startTethered, tetheredFolder, type Tethered } from './tethered.ts';

/** What `startCluster` takes. */
export interface ClusterSetup extends ServerSetup {
  /** Kinds to install. Prefer this to `install`: the garbage collector takes up to 30 s to notice a later CRD. */
  crds?: readonly Kind[];
  /** `false` leaves out kube-controller-manager, and so binding, garbage collection and ReplicaSets. It starts faster. */
  controllerManager?: boolean;
}

/**
 * Starts a real etcd, kube-apiserver and kube-controller-manager on loopback. There is no scheduler or kubelet.
 * Nothing of it outlives this process.
 *
 * @example
 * const cluster = await startCluster({ crds: [Backup] });
 * afterAll(() => cluster.stop());
 */
export async function startCluster({
  crds = [],
  controllerManager = true,
  ...setup
}: ClusterSetup = {}): Promise<Cluster> {
  const programs = await ensurePrograms(CONTROL_PLANE);
  const folder = await tetheredFolder();
  const servers = await Servers.prepare(programs, folder.path, setup);
  const cluster = new Cluster(programs, servers, folder);
  try {
    await servers.startApiServer();
    await cluster.install(...crds);
    if (controllerManager) {
      servers.startControllerManager();
      const account = { namespace: 'default', name: 'default' };
      await servers.whileRunning(async () => (await cluster.api.get(ServiceAccount, account)) !== undefined);
    }
    return cluster;
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

/** A running control plane, from {@link startCluster}. */
export class Cluster {
  /** As the administrator. */
  readonly api: Api;
  /** The path of the administrator's kubeconfig. */
  readonly kubeconfig: string;
  /** The address, certificate authority and administrator's token. */
  readonly admin: Required<Login>;
  readonly programs: Programs;
  /** A scratch folder that goes with the cluster. The servers' logs are here. */
  readonly folder: string;
  readonly #servers: Servers;
  readonly #removeFolder: () => Promise<void>;
  readonly #guests: { stop(): Promise<unknown> }[] = [];
  #serial = 0;

  constructor(programs: Programs, servers: Servers, folder: { path: string; remove: () => Promise<void> }) {
    this.programs = programs;
    this.kubeconfig = servers.kubeconfig;
    this.admin = servers.admin;
    this.folder = folder.path;
    this.api = connect({ kubeconfig: servers.kubeconfig, fieldManager: 'administrator' });
    this.#servers = servers;
    this.#removeFolder = folder.remove;
  }

  /** Runs kubectl as the administrator, and resolves to its output. */
  kubectl(...args: string[]): Promise<string> {
    return this.#kubectl(args);
  }

  /** `kubectl apply` of YAML text or of objects. It is server-side, as a large CRD needs. */
  async apply(manifests: string | readonly object[]): Promise<void> {
    const input =
      typeof manifests === 'string'
        ? manifests
        : JSON.stringify({ apiVersion: 'v1', kind: 'List', items: manifests });
    await this.#kubectl(
      ['apply', '--server-side', '--force-conflicts', '--validate=false', '--filename=-'],
      input,
    );
  }

  /** Installs or updates the kinds' CRDs, and waits until they are served. */
  async install(...kinds: readonly Kind[]): Promise<void> {
    // Without this, the server refuses a stand-in for a kind in one of Kubernetes' own groups.
    const annotations = { 'api-approved.kubernetes.io': 'unapproved, for tests' };
    for (const crd of kinds.map(crdFor)) {
      await this.api.apply(CustomResourceDefinition, { ...crd, metadata: { ...crd.metadata, annotations } });
    }
    for (const kind of kinds) await eventually(() => this.api.list(kind));
  }

  /** Creates a namespace that no other test uses, and resolves to its name. */
  async namespace(prefix = 'test'): Promise<string> {
    const name = `${prefix}-${++this.#serial}`;
    await this.api.create(Namespace, { metadata: { name } });
    return name;
  }

  /** A service account in `default` that has just the operator's derived permissions. */
  async accountFor(operator: Operator): Promise<{ token: string; kubeconfig: string }> {
    const token = await createAccount(this, operator);
    return { token, kubeconfig: await writeKubeconfig(this.#file('kubeconfig'), { ...this.admin, token }) };
  }

  /**
   * Runs controllers in this process under their derived permissions, until they or the cluster are stopped.
   * Their log is dropped unless `$STOWAGE_LOG` names a level.
   */
  async run(options: ManagerOptions): Promise<Manager> {
    const level = process.env['STOWAGE_LOG'] as 'debug' | undefined;
    const manager = await startManager({
      log: createLog(
        level ? { level, format: 'text' } : { level: 'error', stream: new PassThrough().resume() },
      ),
      kubeconfig: options.kubeconfig ?? (await this.accountFor(options)).kubeconfig,
      graceMs: 1000,
      ...options,
    });
    this.#guests.push(manager);
    return manager;
  }

  /**
   * Starts a program, such as a controller's bin, that ends with the cluster. `$KUBECONFIG` is the administrator's.
   * Its output is added to `NAME.log` in the cluster's folder.
   */
  spawn(
    command: readonly string[],
    { name, env }: { name?: string; env?: NodeJS.ProcessEnv } = {},
  ): Tethered {
    const program = startTethered(command, {
      logFile: name ? join(this.folder, `${name}.log`) : this.#file('log'),
      env: { ...process.env, KUBECONFIG: this.kubeconfig, ...env },
    });
    this.#guests.push(program);
    return program;
  }

  /** Stops the API server and etcd, and starts them again. Meanwhile etcd's data can be copied or replaced. */
  async restart(meanwhile?: (etcdFolder: string) => Promise<void>): Promise<void> {
    await this.#servers.stop('kube-apiserver');
    await this.#servers.stop('etcd', 'SIGTERM');
    await meanwhile?.(this.#servers.etcdFolder);
    await this.#servers.startApiServer();
  }

  /** Stops all that was started on the cluster, then the cluster, and removes its folder. */
  async stop(): Promise<void> {
    await Promise.allSettled(this.#guests.splice(0).map((guest) => guest.stop()));
    await this.#servers.stopAll();
    await this.#removeFolder();
  }

  #kubectl(args: string[], input?: string): Promise<string> {
    // Neither the user's cache nor their preferences are touched.
    const env = { PATH: process.env['PATH'], HOME: this.folder };
    // As a flag, since a missing $KUBECONFIG, as after a stop, would send kubectl to localhost:8080.
    return execute(this.programs.kubectl, [`--kubeconfig=${this.kubeconfig}`, ...args], { input, env });
  }

  #file(extension: string): string {
    return join(this.folder, `${++this.#serial}.${extension}`);
  }
}
