import type { ControllerName } from '../workspace.ts';

/** What each controller's pod requests. After a change, run `npm run generate`. */
export const REQUESTS: Record<ControllerName, { cpu: string; memory: string }> = {
  'userdata-volumes': { cpu: '10m', memory: '96Mi' },
  'nuxeo-pvc': { cpu: '10m', memory: '96Mi' },
  'kubevirt-csi-tenant': { cpu: '10m', memory: '96Mi' },
  'volume-decorator': { cpu: '10m', memory: '96Mi' },
  'dws-clientmount': { cpu: '10m', memory: '96Mi' },
};
