import { execute } from '@stowage/testing';
import { ROOT, type ControllerName } from '../workspace.ts';
import { imageSteps, type ImageOptions } from './commands.ts';

export async function buildImage(
  controller: ControllerName,
  options: ImageOptions,
  env = process.env,
): Promise<void> {
  for (const {
    command: [program = '', ...args],
    mayFail,
  } of imageSteps(controller, options)) {
    await execute(program, args, { cwd: ROOT, env }).catch((error: unknown) => {
      if (!mayFail) throw error;
    });
  }
}
