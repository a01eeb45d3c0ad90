// Installs the real chart. Its images are replaced by BusyBox with borrowed programs, and its Services by host names.
import { execute } from '@stowage/testing';
import { cp, mkdtemp, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { NODES } from '../../tools/src/cluster/node/nodes.ts';
import { lendPrograms } from '../../tools/src/cluster/node/stand-ins/lent-programs.ts';
import { BUSYBOX } from '../../tools/src/cluster/real-cluster.ts';
import { HELM_4 } from '../../tools/src/toolsets.ts';
import { PLUGIN } from '../../tools/src/workspace.ts';
import { cluster, kubectl } from '../support.ts';
import { installed } from './install.ts';
import { commandsUnder, files } from './page.ts';

export const NAMESPACE = 'jupyterhub';
const NODE = NODES[0]!;
export const PROXY_URL = `http://${NODE.address}:8000`;

// A spawn's options can make it hang at a chosen point, for the hub to be killed there, or fail there.
const HANGS = `
async def hang(spawner, pod, point):
    if spawner.user_options.get("hang") == point:
        await asyncio.Event().wait()
    if spawner.user_options.get("fail") == point:
        raise RuntimeError("An ordinary failure")
    return pod
c.KubeSpawner.modify_pod_hook = lambda spawner, pod: hang(spawner, pod, "before the pod")
c.KubeSpawner.after_pod_created_hook = lambda spawner, pod: hang(spawner, pod, "after the pod")
c.KubeSpawner.pre_spawn_hook = lambda spawner: setattr(spawner, "start_timeout", spawner.user_options.get("timeout", 300))
`;

const folder = await mkdtemp(`${cluster.kubeconfig}.jupyterhub-`);
for (const [name, text] of files) await writeFile(join(folder, name), text);
const plugin = `#!/bin/sh\nexec '${process.execPath}' '${PLUGIN}' "$@" --yes\n`;
await writeFile(join(folder, 'kubectl-stowage'), plugin, { mode: 0o755 });

async function lendJupyter() {
  const root = join(folder, 'root');
  const python = installed('STOWAGE_JUPYTERHUB_PYTHON');
  const where = "import os, sys; print(sys.prefix, os.path.dirname(os.__file__), sep='\\n')";
  const [environment = '', stdlib = ''] = (await execute(python, ['-c', where])).split('\n');
  const programs = [python, process.execPath];
  for (const path of [stdlib, environment]) {
    if (path === stdlib && path.startsWith(`${environment}/`)) continue;
    await cp(path, join(root, path), { recursive: true, dereference: true });
    const names = await readdir(path, { recursive: true });
    programs.push(
      ...names.filter((name) => /\.cpython-.*\.so$|\.abi3\.so$/.test(name)).map((name) => join(path, name)),
    );
  }
  await cp(installed('STOWAGE_JUPYTERHUB_PROXY'), join(root, 'proxy/node_modules'), { recursive: true });
  const { volumes, volumeMounts } = await lendPrograms(root, programs);
  // The chart mounts files of its own under /usr and /home.
  return {
    volumes,
    volumeMounts: volumeMounts.map((mount) => ({ ...mount, readOnly: false })),
    bin: dirname(python),
  };
}

const { volumes, volumeMounts, bin } = await lendJupyter();
const image = { name: BUSYBOX.split(':')[0], tag: BUSYBOX.split(':')[1] };
const aliasesOf = (...hostnames: string[]) => ({ hostAliases: [{ ip: NODE.address, hostnames }] });
const onTheNode = {
  hostNetwork: true,
  nodeSelector: { 'kubernetes.io/hostname': NODE.name },
  ...aliasesOf('hub', 'proxy-api', 'hub.jupyterhub.svc'),
};

const values = {
  hub: {
    image,
    // As process 1 it could not be killed. This way it also stays dead.
    command: [
      'sh',
      '-c',
      `cd /srv/jupyterhub; PATH=${bin}:$PATH; "$@" & echo $! >pid; wait; exec sleep 1d`,
      'sh',
    ],
    livenessProbe: { enabled: false },
    extraVolumes: volumes,
    extraVolumeMounts: volumeMounts,
    extraPodSpec: { ...onTheNode, terminationGracePeriodSeconds: 1 },
    extraConfig: { 'test-hangs': HANGS },
    config: { KubeSpawner: { http_timeout: 120, working_dir: '/home/jovyan' } },
    services: { test: {} },
    loadRoles: { test: { services: ['test'], scopes: ['admin:users', 'admin:servers', 'access:servers'] } },
  },
  proxy: { service: { type: 'ClusterIP' }, chp: { image, extraPodSpec: onTheNode } },
  singleuser: {
    image,
    cmd: `${bin}/jupyterhub-singleuser`,
    extraEnv: { HOME: '/home/jovyan', JUPYTERHUB_SINGLEUSER_APP: 'jupyter_server.serverapp.ServerApp' },
    memory: { guarantee: null },
    cloudMetadata: { blockWithIptables: false },
    storage: { extraVolumes: volumes, extraVolumeMounts: volumeMounts },
    // Only the full name, as in a namespace other than the hub's.
    extraPodConfig: aliasesOf('hub.jupyterhub.svc'),
  },
  cull: { enabled: false },
  prePuller: { hook: { enabled: false }, continuous: { enabled: false } },
  scheduling: { userScheduler: { enabled: false } },
};
await writeFile(join(folder, 'test.json'), JSON.stringify(values));

const helm = await cluster.helm(HELM_4);

/** Runs the commands that the page has under a heading. */
export const follow = (heading: string) =>
  execute('sh', ['-ec', commandsUnder(heading)], {
    cwd: folder,
    env: {
      PATH: `${dirname(cluster.kubectlPath)}:${folder}:/bin`,
      HOME: folder,
      KUBECONFIG: cluster.kubeconfig,
    },
  });

/** Installs or upgrades the chart with these of the page's files. */
export async function deploy(...names: string[]) {
  const flags = [...names, 'test.json'].map((name) => `--values=${join(folder, name)}`);
  const chart = installed('STOWAGE_JUPYTERHUB_CHART');
  await helm('upgrade', '--install', 'jupyterhub', chart, '-n', NAMESPACE, '--force-conflicts', ...flags);
  // The chart has no values for the proxy's mounts.
  const command = [
    process.execPath,
    '/proxy/node_modules/configurable-http-proxy/bin/configurable-http-proxy',
  ];
  const flagsOfProxy = ['--port=8000', '--api-ip=', '--api-port=8001', '--default-target=http://hub:8081'];
  const containers = [{ name: 'chp', command: [...command, ...flagsOfProxy], volumeMounts }];
  const patch = { spec: { template: { spec: { volumes, containers } } } };
  await kubectl('patch', 'deployment', 'proxy', '-n', NAMESPACE, '--patch', JSON.stringify(patch));
  await kubectl('rollout', 'status', 'deployment', '-n', NAMESPACE, '--timeout=4m');
}

export const killHub = () =>
  kubectl(
    'exec',
    'deployment/hub',
    '-n',
    NAMESPACE,
    '--',
    'sh',
    '-c',
    'kill -KILL $(cat /srv/jupyterhub/pid)',
  );

export const reviveHub = () => kubectl('delete', 'pod', '-n', NAMESPACE, '--selector=component=hub');
