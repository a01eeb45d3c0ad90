import { text, toggle, type ControllerChart } from '@stowage/tools';

export const chart: ControllerChart = {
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
};
