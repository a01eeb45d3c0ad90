import { Pod } from '@stowage/reconcile';
import { execute, which } from '@stowage/testing';
import { randomUUID } from 'node:crypto';
import { lendPrograms } from '../../cluster/node/stand-ins/lent-programs.ts';
import { BUSYBOX } from '../../cluster/real-cluster.ts';
import { PLUGIN } from '../../workspace.ts';
import { api, cluster, type Site } from './site.ts';
import { ON_NODE, WRITER_LABELS } from './writer.ts';

/** Moves the files, and has a new pod of the writer created. */
export type Contestant = (site: Site) => Promise<unknown>;

async function migrate(site: Site, command: readonly string[], ...flags: string[]): Promise<void> {
  const target = [site.claimName, '-n', site.namespace, `--to-class=${await site.otherClass()}`];
  await execute(process.execPath, [
    ...command,
    ...target,
    `--kubeconfig=${cluster.kubeconfig}`,
    '--yes',
    ...flags,
  ]);
}

/** No move at all. */
export const floor: Contestant = ({ namespace }) =>
  cluster.kubectl('delete', 'pod', '-n', namespace, `--selector=app=${WRITER_LABELS.app}`, '--wait=false');

export const stowage: Contestant = (site) => migrate(site, [PLUGIN, 'migrate'], '--evict');

export function firstRelease(bin: string): Contestant {
  return async (site) => {
    await site.writer.stop(site.claimName);
    await migrate(site, [bin]);
    await site.writer.scale(1, site.claimName);
  };
}

/** rsync before the stop and after it, in a pod that runs throughout. With `checksum`, a third pass reads both sides. */
export async function rsync({ checksum }: { checksum: boolean }): Promise<Contestant> {
  const program = which('rsync');
  if (!program) throw new Error('This benchmark needs rsync');
  const lent = await lendPrograms(`${cluster.kubeconfig}.rsync`, [program]);

  return async (site) => {
    const { namespace, writer } = site;
    const name = `rsync-${randomUUID()}`;
    await site.addClaim(name, await site.otherClass());
    const claims = Object.entries({ old: site.claimName, new: name });
    const volumeMounts = [
      ...claims.map(([side]) => ({ name: side, mountPath: `/${side}` })),
      ...lent.volumeMounts,
    ];
    const volumes = claims.map(([side, claimName]) => ({ name: side, persistentVolumeClaim: { claimName } }));
    await api.create(Pod, {
      metadata: { namespace, name },
      spec: {
        nodeSelector: ON_NODE,
        containers: [{ name: 'rsync', image: BUSYBOX, command: ['sleep', '86400'], volumeMounts }],
        volumes: [...volumes, ...lent.volumes],
      },
    });
    await cluster.kubectl('wait', '--for=condition=Ready', '-n', namespace, `pod/${name}`, '--timeout=5m');
    const pass = (...flags: string[]): Promise<string> =>
      cluster.kubectl(
        'exec',
        '-n',
        namespace,
        name,
        '--',
        program,
        '-aHAXS',
        '--numeric-ids',
        '--delete',
        ...flags,
        '/old/',
        '/new/',
      );

    await pass();
    await writer.stop(site.claimName);
    await pass();
    if (checksum) await pass('--checksum');
    site.claimName = name;
    await writer.scale(1, name);
    await cluster.kubectl('delete', 'pod', '-n', namespace, name, '--now', '--wait=false');
  };
}
