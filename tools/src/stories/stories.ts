import { messageOf } from '@stowage/reconcile';
import { CONTROLLER_NAMES, type ControllerName } from '../workspace.ts';
import { dwsClientmount } from './dws-clientmount.ts';
import { kubevirtCsiTenant } from './kubevirt-csi-tenant.ts';
import { Narrator, type Setting } from './narrator.ts';
import { nuxeoPvc } from './nuxeo-pvc.ts';
import { userdataVolumes } from './userdata-volumes.ts';
import { volumeDecorator } from './volume-decorator.ts';

const STORIES: Record<ControllerName, (story: Narrator) => Promise<void>> = {
  'userdata-volumes': userdataVolumes,
  'nuxeo-pvc': nuxeoPvc,
  'kubevirt-csi-tenant': kubevirtCsiTenant,
  'volume-decorator': volumeDecorator,
  'dws-clientmount': dwsClientmount,
};

/** Applies a controller's examples, and rejects unless the cluster then bears its story out. */
export function tellStory(controller: ControllerName, setting: Setting): Promise<void> {
  return STORIES[controller](new Narrator(controller, setting));
}

/** Resolves to the controllers whose story did not come true. */
export async function tellAllStories(setting: Setting): Promise<ControllerName[]> {
  const untrue: ControllerName[] = [];
  for (const controller of CONTROLLER_NAMES) {
    setting.print(`\n${controller}`);
    await tellStory(controller, setting).catch((error: unknown) => {
      setting.print(`    FAILED: ${messageOf(error)}`);
      untrue.push(controller);
    });
  }
  setting.print(untrue.length === 0 ? '\nAll five stories came true.' : `\nNot true: ${untrue.join(', ')}.`);
  return untrue;
}
