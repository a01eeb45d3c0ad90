import type { ControllerName } from '../workspace.ts';
import { WATCH_NAMESPACES } from './common-values.ts';
import { text, toggle, type Values } from './value.ts';

/** What sets one controller's chart apart. Its `templates/controller.yaml` turns the values into arguments. */
export interface ControllerChart {
  values: Values;
  /** For each set of roles that the chart can choose, the arguments of `rbac`. Default: one set, without any. */
  roles?: Record<string, string[]>;
  onInUmbrella?: boolean;
}

export const CONTROLLER_CHARTS: Record<ControllerName, ControllerChart> = {
  'userdata-volumes': { values: {} },
  'nuxeo-pvc': { values: { watchNamespaces: WATCH_NAMESPACES } },
  'kubevirt-csi-tenant': {
    values: {
      driverNamespace: {
        about: 'The namespace `kubevirt-csi-driver`, where the node plugin runs.',
        values: {
          create: toggle("Create the driver's namespace, open to privileged pods. It is always kept.", false),
        },
      },
      overwriteRegistry: text(
        "Registry of the node plugin's images. `global.imageRegistry` does not move them.",
      ),
    },
  },
  'volume-decorator': { values: { watchNamespaces: WATCH_NAMESPACES }, onInUmbrella: true },
  'dws-clientmount': {
    values: {
      mode: text('Required. `acknowledge` reports mounts as ready without making them.', '', {
        enum: ['', 'acknowledge'],
      }),
      namespacePrefix: text('Serve the namespaces whose names start with this.', 'compute', { minLength: 1 }),
      watchNamespaces: WATCH_NAMESPACES,
    },
    roles: { acknowledge: ['acknowledge'] },
  },
};
