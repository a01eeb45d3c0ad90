import { duration, integer, text, toggle, WATCH_NAMESPACES, type ControllerChart } from '@stowage/tools';

const SOURCES = ['kubelet', 'apiserver', 'none'];

export const chart: ControllerChart = {
  values: {
    usage: {
      about: 'How full each volume is, from the kubelets.',
      values: {
        source: text(
          '`kubelet` needs `nodes/stats`. `apiserver` needs `nodes/proxy`, which can also run commands in any pod. Or `none`.',
          'kubelet',
          { enum: SOURCES },
        ),
        interval: duration('How often each node that hosts a claim is asked, from `1s` to `1h`.', '1m', {
          minimum: 1,
          maximum: 3600,
        }),
        nearlyFullPercent: integer(
          'From this share of its bytes or inodes on, a volume is nearly full.',
          90,
          1,
          100,
        ),
        kubelet: {
          about: 'For the source `kubelet`.',
          values: {
            caConfigMap: text(
              "A ConfigMap whose `ca.crt` signs the kubelets' certificates. Empty means the cluster's authority.",
            ),
            insecureTls: toggle(
              "Do not verify the kubelets' certificates. Whoever poses as one gets the controller's token.",
              false,
            ),
          },
        },
      },
    },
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
  roles: Object.fromEntries(SOURCES.map((source) => [source, [`--usage-source=${source}`]])),
  onInUmbrella: true,
};
