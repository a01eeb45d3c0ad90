import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { get } from 'node:https';
import { join } from 'node:path';
import type { Programs } from '../programs/kubernetes.ts';
import { eventually } from './eventually.ts';
import { writeKubeconfig, type Login } from './kubeconfig.ts';
import { HOST, reservePort } from './ports.ts';
import { startTethered, type Tethered } from './tethered.ts';

// With no kubelet, these would evict and delete the pods that a test has placed on a node.
const CONTROLLERS =
  '*,-node-lifecycle-controller,-pod-garbage-collector-controller,-taint-eviction-controller';

type Server = Exclude<keyof Programs, 'kubectl'>;

/** How to depart from the servers' defaults. */
export interface ServerSetup {
  /** Flags to add or replace, without their dashes: `{ 'kube-apiserver': { 'feature-gates': 'X=true' } }`. */
  flags?: Partial<Record<Server, Record<string, string | number | boolean>>>;
  /** Where the API server listens. Default: a free port on loopback. */
  address?: { host: string; port: number };
}

/** The processes of one control plane. Each can be stopped and started again on the same ports and data. */
export class Servers {
  readonly admin: Required<Login>;
  readonly kubeconfig: string;
  readonly etcdFolder: string;
  readonly #programs: Programs;
  readonly #folder: string;
  readonly #setup: Required<ServerSetup>;
  readonly #etcdPorts: number[];
  readonly #running = new Map<Server, Tethered>();

  private constructor(programs: Programs, folder: string, setup: Required<ServerSetup>, etcdPorts: number[]) {
    this.#programs = programs;
    this.#folder = folder;
    this.#setup = setup;
    this.#etcdPorts = etcdPorts;
    this.kubeconfig = join(folder, 'kubeconfig');
    this.etcdFolder = join(folder, 'etcd');
    this.admin = {
      server: `https://${setup.address.host}:${setup.address.port}`,
      token: randomUUID(),
      certificateAuthority: join(folder, 'apiserver.crt'),
    };
  }

  static async prepare(
    programs: Programs,
    folder: string,
    { flags = {}, address }: ServerSetup,
  ): Promise<Servers> {
    const setup = { flags, address: address ?? { host: HOST, port: await reservePort() } };
    const servers = new Servers(programs, folder, setup, [await reservePort(), await reservePort()]);
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await writeFile(join(folder, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    await writeFile(join(folder, 'tokens.csv'), `${servers.admin.token},admin,admin,system:masters\n`);
    await writeKubeconfig(servers.kubeconfig, servers.admin);
    return servers;
  }

  async startApiServer(): Promise<void> {
    const { host, port } = this.#setup.address;
    const [clientPort, peerPort] = this.#etcdPorts;
    const etcd = `http://${HOST}:${String(clientPort)}`;
    const key = join(this.#folder, 'accounts.key');
    this.#start('etcd', {
      'data-dir': this.etcdFolder,
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': `http://${HOST}:${String(peerPort)}`,
      'unsafe-no-fsync': true,
      // A lone member elects itself, but only after this long.
      'election-timeout': 100,
      'heartbeat-interval': 20,
    });
    this.#start('kube-apiserver', {
      'etcd-servers': etcd,
      'cert-dir': this.#folder,
      'bind-address': host,
      'advertise-address': host,
      'secure-port': port,
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '10.96.0.0/16',
      'token-auth-file': join(this.#folder, 'tokens.csv'),
      'authorization-mode': 'RBAC',
      'allow-privileged': true,
      'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
      // It refuses a pod until its namespace has a default account, which comes a moment after the namespace.
      'disable-admission-plugins': 'ServiceAccount',
      'service-account-key-file': key,
      'service-account-signing-key-file': key,
      'service-account-issuer': 'https://kubernetes.default.svc',
    });
    await this.whileRunning(async () => {
      for (const path of ['/readyz', '/api/v1/namespaces/default']) await this.#probe(path);
    });
  }

  startControllerManager(): void {
    this.#start('kube-controller-manager', {
      kubeconfig: this.kubeconfig,
      controllers: CONTROLLERS,
      'secure-port': 0,
      'leader-elect': false,
      'service-account-private-key-file': join(this.#folder, 'accounts.key'),
      'root-ca-file': this.admin.certificateAuthority,
      'flex-volume-plugin-dir': join(this.#folder, 'plugins'),
      'kube-api-qps': 200,
      'kube-api-burst': 400,
      'pvclaimbinder-sync-period': '1s',
    });
  }

  async stop(server: Server, signal?: NodeJS.Signals): Promise<void> {
    const running = this.#running.get(server);
    this.#running.delete(server);
    await running?.stop(signal);
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((server) => this.stop(server)));
  }

  /** Waits for the check to pass, but fails at once, with its last words, if a server exits. */
  async whileRunning(check: () => Promise<unknown>): Promise<void> {
    const crashed = new AbortController();
    for (const [server, running] of this.#running) {
      void running.exited.then((status) => {
        if (this.#running.get(server) !== running) return;
        const lastWords = running.output().trim().split('\n').slice(-3).join('\n');
        crashed.abort(new Error(`${server} exited with ${status}:\n${lastWords}`));
      });
    }
    await eventually(check, { withinMs: 120_000, signal: crashed.signal });
  }

  #start(server: Server, flags: Record<string, string | number | boolean>): void {
    const args = Object.entries({ ...flags, ...this.#setup.flags[server] }).map(
      ([flag, value]) => `--${flag}=${String(value)}`,
    );
    const logFile = join(this.#folder, `${server}.log`);
    // The user's own ETCD_* and proxy variables must not steer it. Rarer garbage collection trades memory for CPU.
    const env = { GOGC: '300', ETCD_UNSUPPORTED_ARCH: process.arch };
    this.#running.set(server, startTethered([this.#programs[server], ...args], { logFile, env }));
  }

  async #probe(path: string): Promise<void> {
    const { server, token, certificateAuthority } = this.admin;
    const options = {
      ca: await readFile(certificateAuthority),
      headers: { authorization: `Bearer ${token}` },
      agent: false,
    };
    await new Promise((resolve, reject) => {
      get(server + path, { ...options, signal: AbortSignal.timeout(5000) }, (reply) => {
        reply.resume();
        if (reply.statusCode === 200) resolve(undefined);
        else reject(new Error(`The API server answers ${path} with ${String(reply.statusCode)}`));
      }).on('error', reject);
    });
  }
}
