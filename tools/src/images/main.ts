import { ensurePrograms, execute, tetheredFolder } from '@stowage/testing';
import { Argument, Command, Option } from 'commander';
import { join } from 'node:path';
import { exitAfter, say } from '../process.ts';
import { KIND } from '../toolsets.ts';
import { CONTROLLER_NAMES, type ControllerName } from '../workspace.ts';
import { buildImage } from './build.ts';
import { ENGINES, imageName, installedEngine, VERSION, type ImageOptions } from './commands.ts';

const command = new Command('npm run images --')
  .description("Builds the controllers' images")
  .addArgument(new Argument('[controllers...]', 'which to build (default: all)').choices(CONTROLLER_NAMES))
  .option('--registry <host>', 'name the images REGISTRY/stowage/CONTROLLER (default: localhost)')
  .option('--tag <tag>', 'their tag', VERSION)
  .option('--platform <list>', 'such as linux/amd64,linux/arm64', (list, previous?: string[]) => [
    ...(previous ?? []),
    ...list.split(','),
  ])
  .option('--mounter', "build only the image for dws-clientmount's mode `mount`, tagged TAG-mounter")
  .option('--base <image>', 'in place of distroless Node 24, or for the mounter of Debian with LVM')
  .addOption(new Option('--engine <name>', 'default: the first on PATH').choices(ENGINES))
  .option('--push', 'push them to the registry')
  .option('--kind <cluster>', 'load them into this kind cluster')
  .parse();

await exitAfter(async () => {
  const {
    platform,
    kind: cluster,
    ...flags
  } = command.opts<Partial<ImageOptions> & { platform?: string[]; kind?: string }>();
  const options = { ...flags, engine: flags.engine ?? installedEngine(), platforms: platform };
  const scratch = await tetheredFolder();
  const all: ControllerName[] = flags.mounter ? ['dws-clientmount'] : CONTROLLER_NAMES;
  for (const controller of command.args.length > 0 ? (command.args as ControllerName[]) : all) {
    say(`Building ${imageName(controller, options)} with ${options.engine}`);
    const archive = join(scratch.path, `${controller}.tar`);
    await buildImage(controller, { ...options, archive: cluster && archive });
    if (cluster)
      await execute((await ensurePrograms(KIND)).kind, [
        'load',
        'image-archive',
        archive,
        `--name=${cluster}`,
      ]);
  }
  await scratch.remove();
  return 0;
});
