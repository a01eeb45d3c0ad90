import { integer, usageRoles, usageValues, WATCH_NAMESPACES, type ControllerChart } from '@stowage/tools';

const SOURCES = ['kubelet', 'apiserver', 'none'];

export const chart: ControllerChart = {
  values: {
    usage: usageValues(SOURCES, {
      nearlyFullPercent: integer(
        'From this share of its bytes or inodes on, a volume is nearly full.',
        90,
        1,
        100,
      ),
    }),
    alerts: {
      about: 'The alerts on claims and volumes, with `prometheusRule.enabled`.',
      values: {
        unusedDays: integer(
          'A `Leftover` or `Unreferenced` claim alerts once it has been idle this long.',
          30,
          1,
        ),
      },
    },
    watchNamespaces: WATCH_NAMESPACES,
  },
  roles: usageRoles(SOURCES),
  onInUmbrella: true,
};
