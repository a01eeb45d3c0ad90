import { execute } from '@stowage/testing';
import { existsSync } from 'node:fs';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const ROOT = '/sys/fs/cgroup';

interface Hierarchy {
  /** Such as `cpu,cpuacct` or `name=systemd`. */
  controllers: string;
  /** This process's cgroup in it. */
  own: string;
}

/** The cgroup v1 hierarchies. On a machine with only v2 there are none. */
async function hierarchies(): Promise<Hierarchy[]> {
  const lines = (await readFile('/proc/self/cgroup', 'utf8')).trim().split('\n');
  return lines
    .map((line) => line.split(':'))
    .flatMap(([, controllers, own = '/']) => (controllers ? [{ controllers, own }] : []));
}

const mountPointOf = ({ controllers }: Hierarchy): string => join(ROOT, controllers.replace('name=', ''));

/** A cgroup in each hierarchy, under which all of a node's own will nest. */
export async function cgroupPaths(name: string): Promise<string[]> {
  const v1 = await hierarchies();
  // Under v2, a cgroup that holds processes, as ours does, can pass no controller down.
  return v1.length > 0
    ? v1.map((hierarchy) => join(mountPointOf(hierarchy), hierarchy.own, name))
    : [join(ROOT, name)];
}

export async function createCgroups(paths: readonly string[]): Promise<void> {
  const v1 = await hierarchies();
  for (const path of paths) {
    await mkdir(path);
    // A new v1 cpuset admits no process until it has been given processors and memory.
    for (const file of v1.length > 0 ? ['cpuset.cpus', 'cpuset.mems'] : []) {
      if (existsSync(join(path, file)))
        await writeFile(join(path, file), await readFile(join(dirname(path), file)));
    }
  }
}

/** Inside a new cgroup namespace: mounts its hierarchies over the machine's, so that nothing can reach above them. */
export async function mountOwnCgroups(): Promise<void> {
  const v1 = await hierarchies();
  await execute('mount', ['-t', 'tmpfs', 'tmpfs', ROOT]);
  if (v1.length === 0) return mountUnified();

  for (const hierarchy of v1) {
    const { controllers } = hierarchy;
    const path = mountPointOf(hierarchy);
    await mkdir(path);
    await execute('mount', [
      '-t',
      'cgroup',
      '-o',
      controllers.startsWith('name=') ? `none,${controllers}` : controllers,
      'cgroup',
      path,
    ]);
    for (const alias of controllers.includes(',') ? controllers.split(',') : [])
      await symlink(path, join(ROOT, alias));
  }
}

async function mountUnified(): Promise<void> {
  await execute('mount', ['-t', 'cgroup2', 'cgroup2', ROOT]);
  const controllers = await readFile(join(ROOT, 'cgroup.controllers'), 'utf8');
  for (const controller of controllers.match(/\w+/g) ?? [])
    await writeFile(join(ROOT, 'cgroup.subtree_control'), `+${controller}`);
}
