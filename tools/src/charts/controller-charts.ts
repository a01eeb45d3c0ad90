import type { ControllerName } from '../workspace.ts';
import type { ControllerChart } from './controllers/chart.ts';
import { dwsClientmount } from './controllers/dws-clientmount.ts';
import { kubevirtCsiTenant } from './controllers/kubevirt-csi-tenant.ts';
import { nuxeoPvc } from './controllers/nuxeo-pvc.ts';
import { userdataVolumes } from './controllers/userdata-volumes.ts';
import { volumeDecorator } from './controllers/volume-decorator.ts';

export const CONTROLLER_CHARTS: Record<ControllerName, ControllerChart> = {
  'userdata-volumes': userdataVolumes,
  'nuxeo-pvc': nuxeoPvc,
  'kubevirt-csi-tenant': kubevirtCsiTenant,
  'volume-decorator': volumeDecorator,
  'dws-clientmount': dwsClientmount,
};
