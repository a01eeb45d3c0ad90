import { execute, which } from '@stowage/testing';
import { copyFile, mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { saveCommand } from '../../../images/commands.ts';

/** What an image is assembled from. */
interface Recipe {
  /** Default: `scratch`. */
  from?: string;
  /** Programs on PATH. Each goes into `/usr/bin`, with the libraries that it needs. */
  programs?: readonly string[];
  /** Puts more files under the image's root. */
  furnish?: (root: string) => Promise<void>;
  /** Further lines of the Dockerfile. */
  instructions?: readonly string[];
}

/** Assembles images from this machine's own programs, with no registry and no mounts. */
export class ImageBuilder {
  readonly folder: string;
  /** The environment in which buildah finds the images. */
  readonly env: NodeJS.ProcessEnv;

  private constructor(folder: string, config: string) {
    this.folder = folder;
    this.env = {
      ...process.env,
      CONTAINERS_STORAGE_CONF: config,
      BUILDAH_ISOLATION: 'chroot',
      TMPDIR: folder,
    };
  }

  static async in(folder: string): Promise<ImageBuilder> {
    const config = join(folder, 'storage.conf');
    const at = (name: string): string => JSON.stringify(join(folder, name));
    await writeFile(
      config,
      `[storage]\ndriver = "vfs"\ngraphroot = ${at('graph')}\nrunroot = ${at('run')}\n`,
    );
    await mkdir(join(folder, 'archives'));
    return new ImageBuilder(folder, config);
  }

  async assemble(image: string, recipe: Recipe): Promise<void> {
    const { from = 'scratch', programs = [], furnish, instructions = [] } = recipe;
    const context = await mkdtemp(join(this.folder, 'image-'));
    const root = join(context, 'root');
    await mkdir(root);
    for (const name of programs) {
      const path = which(name);
      if (!path) throw new Error(`The image ${image} needs ${name} on PATH`);
      await placeProgram(path, root, `usr/bin/${name}`);
    }
    await furnish?.(root);
    await writeFile(
      join(context, 'Dockerfile'),
      [`FROM ${from}`, 'COPY root/ /', ...instructions, ''].join('\n'),
    );
    await execute('buildah', ['build', `--tag=${image}`, context], { env: this.env });
  }

  /** Where an archive must lie for the node to import it. */
  archiveOf(image: string): string {
    return join(this.folder, 'archives', `${image.replace(/\W/g, '-')}.tar`);
  }

  /** Hands an image to the node. */
  async deliver(image: string): Promise<void> {
    await execute('buildah', saveCommand('buildah', image, this.archiveOf(image)).slice(1), {
      env: this.env,
    });
  }
}

/** Copies a program to a path under the root, and its libraries to the paths that they have here. */
export async function placeProgram(program: string, root: string, path: string): Promise<void> {
  const copies = [[program, path], ...(await librariesOf(program)).map((library) => [library, library])];
  for (const [from = '', to = ''] of copies) {
    await mkdir(dirname(join(root, to)), { recursive: true });
    await copyFile(from, join(root, to));
  }
}

/** None for a static program or a script, on which `ldd` fails. */
export async function librariesOf(program: string): Promise<string[]> {
  return (await execute('ldd', [program]).catch(() => '')).match(/\/\S+(?= \()/g) ?? [];
}
