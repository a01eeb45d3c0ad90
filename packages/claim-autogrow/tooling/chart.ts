import {
  labels,
  toggle,
  usageRoles,
  usageValues,
  WATCH_NAMESPACES,
  type ControllerChart,
} from '@stowage/tools';

const SOURCES = ['kubelet', 'apiserver'];

export const chart: ControllerChart = {
  values: {
    usage: usageValues(SOURCES),
    dashboard: {
      about: 'A Grafana dashboard of full volumes, growth and stuck moves.',
      values: {
        enabled: toggle(
          "Create it as a ConfigMap with the label `grafana_dashboard`, for Grafana's sidecar.",
          false,
        ),
        labels: labels('More labels for that ConfigMap.'),
      },
    },
    watchNamespaces: WATCH_NAMESPACES,
  },
  roles: usageRoles(SOURCES),
};
