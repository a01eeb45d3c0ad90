import { messageOf } from '@stowage/reconcile';
import { CONTROLLER_NAMES, toolingOf, type ControllerName } from '../workspace.ts';
import { Demo, type Setting } from './demo.ts';

/** Applies a controller's examples, and rejects unless they have the effects that its demo tells of. */
export async function runDemo(controller: ControllerName, setting: Setting): Promise<void> {
  const { run } = (await import(toolingOf(controller, 'demo'))) as { run: (demo: Demo) => Promise<void> };
  await run(new Demo(controller, setting));
}

/** Resolves to the controllers whose demo failed. */
export async function runAllDemos(setting: Setting): Promise<ControllerName[]> {
  const failed: ControllerName[] = [];
  for (const controller of CONTROLLER_NAMES) {
    setting.print(`\n${controller}`);
    await runDemo(controller, setting).catch((error: unknown) => {
      setting.print(`    FAILED: ${messageOf(error)}`);
      failed.push(controller);
    });
  }
  setting.print(failed.length === 0 ? '\nAll demos passed.' : `\nFailed: ${failed.join(', ')}.`);
  return failed;
}
