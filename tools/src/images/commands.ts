import { which } from '@stowage/testing';
import { readFileSync } from 'node:fs';
import { ROOT, type ControllerName } from '../workspace.ts';

export const ENGINES = ['docker', 'podman', 'buildah'] as const;
type Engine = (typeof ENGINES)[number];

export const VERSION = (JSON.parse(readFileSync(`${ROOT}package.json`, 'utf8')) as { version: string })
  .version;

/** A stage of the Dockerfile. */
const MOUNTER_STAGE = 'mounter-base';

export interface ImageOptions {
  engine: Engine;
  registry?: string;
  tag?: string;
  base?: string;
  /** The variant of dws-clientmount that really mounts, whose base has mount and LVM. */
  mounter?: boolean;
  platforms?: readonly string[];
  push?: boolean;
  /** Also save the image to this file. */
  archive?: string;
}

interface Step {
  command: string[];
  mayFail?: boolean;
}

export function installedEngine(): Engine {
  const engine = ENGINES.find((name) => which(name));
  if (!engine) throw new Error(`To build images, install one of ${ENGINES.join(', ')}`);
  return engine;
}

export function imageName(
  controller: ControllerName,
  { registry = '', tag = VERSION, mounter }: Partial<ImageOptions> = {},
): string {
  // With no host, the name would be one on Docker Hub, which is not ours. The charts name it likewise.
  const host = registry.replace(/\/+$/, '') || 'localhost';
  return `${host}/stowage/${controller}:${tag}${mounter ? '-mounter' : ''}`;
}

/** The commands that build one controller's image from the root Dockerfile, and deliver it. */
export function imageSteps(controller: ControllerName, options: ImageOptions): Step[] {
  const { engine, registry, mounter, platforms = [], push, archive } = options;
  const base = options.base ?? (mounter ? MOUNTER_STAGE : undefined);
  const several = platforms.length > 1;
  if (mounter && controller !== 'dws-clientmount') throw new Error('--mounter is for dws-clientmount only');
  if (push && !registry) throw new Error('--push needs --registry');
  if (several && archive) throw new Error('An image for several platforms cannot be loaded into kind');

  const image = imageName(controller, options);
  const inputs = [
    `--build-arg=CONTROLLER=${controller}`,
    ...(base ? [`--build-arg=BASE=${base}`] : []),
    ...(platforms.length > 0 ? [`--platform=${platforms.join(',')}`] : []),
    '.',
  ];
  const step = (...args: string[]): Step => ({ command: [engine, ...args] });

  if (several && engine === 'docker')
    return [step('buildx', 'build', `--tag=${image}`, ...(push ? ['--push'] : []), ...inputs)];
  if (several) {
    return [
      // A build adds to a list that is already there.
      { ...step('manifest', 'rm', image), mayFail: true },
      step('build', `--manifest=${image}`, ...inputs),
      ...(push ? [step('manifest', 'push', '--all', image, `docker://${image}`)] : []),
    ];
  }
  return [
    step('build', `--tag=${image}`, ...inputs),
    ...(push ? [step('push', image)] : []),
    ...(archive ? [{ command: saveCommand(engine, image, archive) }] : []),
  ];
}

/** The name is given twice, or podman and buildah would save the image without it. */
export function saveCommand(engine: Engine, image: string, archive: string): string[] {
  return engine === 'docker'
    ? [engine, 'save', `--output=${archive}`, image]
    : [engine, 'push', image, `docker-archive:${archive}:${image}`];
}
