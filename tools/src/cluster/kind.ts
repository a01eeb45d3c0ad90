import { connect, createLog, startManager } from '@stowage/reconcile';
import {
  ensurePrograms,
  execute,
  startProvisioner,
  tetheredFolder,
  which,
  type Disks,
} from '@stowage/testing';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename, join } from 'node:path';
import { buildImage } from '../images/build.ts';
import { saveCommand } from '../images/commands.ts';
import { runAttached, say } from '../process.ts';
import { KIND } from '../toolsets.ts';
import { CONTROLLER_NAMES } from '../workspace.ts';
import { CSI_STAND_IN } from './real-cluster.ts';

type ContainerEngine = 'docker' | 'podman';

/** kind's own class cannot grow a volume. The kubelet makes these folders, and they go with the cluster. */
const nodeFolders: Disks = {
  create: (name) =>
    Promise.resolve({ hostPath: { path: `/var/local/stowage/${name}`, type: 'DirectoryOrCreate' } }),
};

/** The first engine that can start containers. A client alone is not enough. */
export async function runningEngine(): Promise<ContainerEngine | undefined> {
  for (const engine of ['docker', 'podman'] as const) {
    if (
      which(engine) &&
      (await execute(engine, ['info']).then(
        () => true,
        () => false,
      ))
    )
      return engine;
  }
  return undefined;
}

/** Resolves to the image's archive. */
async function buildCsiStandIn(engine: ContainerEngine, folder: string): Promise<string> {
  const { image, from, instructions } = CSI_STAND_IN;
  const archive = join(folder, 'csi-stand-in.tar');
  await execute(engine, ['build', `--tag=${image}`, '-'], {
    input: [`FROM ${from}`, ...instructions].join('\n'),
  });
  await execute(engine, saveCommand(engine, image, archive).slice(1));
  return archive;
}

/** Runs a command beside a new kind cluster that holds the controllers' images, and deletes the cluster. */
export async function onKind(
  engine: ContainerEngine,
  command: readonly string[],
  signal: AbortSignal,
): Promise<number> {
  const folder = await tetheredFolder();
  const kubeconfig = join(folder.path, 'kubeconfig');
  // kind writes to $KUBECONFIG, which must not be the user's own.
  const env = {
    ...process.env,
    KUBECONFIG: kubeconfig,
    STOWAGE_KUBECONFIG: kubeconfig,
    KIND_EXPERIMENTAL_PROVIDER: engine,
  };
  const programs = await ensurePrograms(KIND);
  const name = `--name=${basename(folder.path).toLowerCase()}`;
  const kind = (...args: string[]): Promise<string> => execute(programs.kind, [...args, name], { env });
  // It waits for its input to close, so the cluster goes however this process ends.
  const janitor = spawn(
    '/bin/sh',
    ['-c', 'read -r _; exec "$@"', 'sh', programs.kind, 'delete', 'cluster', name],
    {
      env,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    },
  );
  const deleted = once(janitor, 'exit');

  try {
    say('Creating a kind cluster');
    await kind('create', 'cluster', '--wait=5m');
    say('Building the images');
    const images = [
      ...CONTROLLER_NAMES.map((name) => [name, false] as const),
      ['dws-clientmount', true] as const,
    ];
    for (const [i, [controller, mounter]] of images.entries()) {
      signal.throwIfAborted();
      const archive = join(folder.path, `image-${i}.tar`);
      await buildImage(controller, { engine, mounter, archive });
      await kind('load', 'image-archive', archive);
    }
    await kind('load', 'image-archive', await buildCsiStandIn(engine, folder.path));
    const log = createLog({ level: 'error' });
    const provisioner = await startProvisioner(
      {
        api: connect({ kubeconfig }),
        folder: folder.path,
        run: (options) => startManager({ ...options, kubeconfig, log }),
      },
      nodeFolders,
    );
    return await runAttached(command, { env, signal }).finally(() => provisioner.stop());
  } finally {
    janitor.stdin.end();
    const [status] = (await deleted) as [number | null];
    if (status !== 0) say(`The cluster could not be deleted. Try: npx kind delete cluster ${name}`);
    await folder.remove();
  }
}
