import { Deployment } from '@stowage/reconcile';
import { eventually, execute } from '@stowage/testing';
import { cp, mkdir, mkdtemp, readdir, readFile, writeFile } from 'node:fs/promises';
import { lendPrograms } from '../tools/src/cluster/node/stand-ins/lent-programs.ts';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { api, cluster } from './support.ts';
import { PATIENCE, workloadsIn } from './workloads.ts';

const SERVE = String.raw`
if [ ! -e $PGDATA ]; then
  initdb --data-checksums --no-sync --auth=trust --no-locale
  echo 'host all all all trust' >>$PGDATA/pg_hba.conf
fi
exec postgres -h '*' -k '' -c jit=off`;

// Each transaction leaves its name in the history: the run of pgbench, the client, and its number.
const TRANSACTION = String.raw`
\set n :n + 1
\set aid random(1, 100000)
\set delta random(-5000, 5000)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + :delta WHERE aid = :aid;
INSERT INTO pgbench_history (aid, delta, filler) VALUES (:aid, :delta, concat_ws('/', :run, :client_id, :n));
END;
`;

async function installedVersion() {
  const [version] = await readdir('/usr/lib/postgresql').catch(() => []);
  if (!version) throw new Error('This test needs PostgreSQL (on Debian: postgresql)');
  return version;
}

/** Runs the distribution's PostgreSQL as a Deployment on the claim `data`, with pgbench's tables. */
export async function startPostgres(namespace: string) {
  const version = await installedVersion();
  const [home, share] = [`/usr/lib/postgresql/${version}`, `/usr/share/postgresql/${version}`];
  const folder = await mkdtemp(`${cluster.kubeconfig}.postgres-`);
  await cp(share, `${folder}/root${share}`, { recursive: true, dereference: true });
  await mkdir(`${folder}/root/etc`);
  await writeFile(`${folder}/root/etc/passwd`, 'postgres:x:999:999::/data:/bin/sh\n');
  await writeFile(`${folder}/transaction.sql`, TRANSACTION);
  const files = ['bin/initdb', 'bin/postgres', 'lib/amcheck.so', 'lib/dict_snowball.so', 'lib/plpgsql.so'];
  const lent = await lendPrograms(
    `${folder}/root`,
    files.map((file) => `${home}/${file}`),
  );

  const labels = { app: 'postgres' };
  const container = {
    name: 'postgres',
    image: BUSYBOX,
    command: ['sh', '-ec', SERVE],
    env: [
      { name: 'PGDATA', value: '/data/postgres' },
      { name: 'PATH', value: `${home}/bin:/bin` },
    ],
    volumeMounts: [
      { name: 'data', mountPath: '/data' },
      // The kubelet mounts files of its own into /etc.
      ...lent.volumeMounts.map((mount) => ({ ...mount, readOnly: mount.name !== 'etc' })),
    ],
  };
  await api.create(Deployment, {
    metadata: { namespace, name: 'postgres' },
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          securityContext: { runAsUser: 999, runAsGroup: 999 },
          containers: [container],
          volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }, ...lent.volumes],
        },
      },
    },
  });

  const pod = () => workloadsIn(namespace).readyPod(labels);
  async function client(program: string, ...args: string[]) {
    const env = { PGHOST: (await pod()).status!.podIP, PGUSER: 'postgres', PGCONNECT_TIMEOUT: '2' };
    return execute(`${home}/bin/${program}`, args, { env, cwd: folder });
  }
  const query = async (sql: string) => (await client('psql', '-XAtc', sql)).trim().split('\n');
  await eventually(() => query('SELECT 1'), PATIENCE);
  await client('pgbench', '--initialize', '--quiet');

  return {
    pod,
    query,
    amcheck: () =>
      client('pg_amcheck', '--install-missing', '--heapallindexed', '--parent-check', 'postgres'),

    /** Runs pgbench again and again, on whichever pod there is. `acknowledged` names each transaction that it saw commit. */
    load() {
      const acknowledged: string[] = [];
      const stopping = new AbortController();
      const running = (async () => {
        for (let run = 0; !stopping.signal.aborted; run++) {
          const flags = `-n -f transaction.sql -c 2 -R 100 -T 2 -D n=0 -D run=${run} -l --log-prefix=run-${run}`;
          // It fails while the server is away, and has logged what it did until then.
          await client('pgbench', ...flags.split(' ')).catch(
            () => new Promise((end) => setTimeout(end, 200)),
          );
          for (const log of (await readdir(folder)).filter((name) => name.startsWith(`run-${run}.`))) {
            const counts: Record<string, number> = {};
            for (const [id] of (await readFile(`${folder}/${log}`, 'utf8')).matchAll(/^\d+(?= \d+ \d+ )/gm))
              acknowledged.push(`${run}/${id}/${(counts[id] = (counts[id] ?? 0) + 1)}`);
          }
        }
      })();
      return {
        acknowledged,
        /** Waits for further transactions. */
        async goesOn() {
          const before = acknowledged.length;
          await eventually(() => acknowledged.length > before + 100, PATIENCE);
        },
        async stop() {
          stopping.abort();
          await running;
        },
      };
    },
  };
}
