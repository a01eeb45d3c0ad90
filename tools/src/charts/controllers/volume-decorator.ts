import { WATCH_NAMESPACES } from '../common-values.ts';
import { integer, text, toggle } from '../value.ts';
import type { ControllerChart } from './chart.ts';

const SOURCES = ['kubelet', 'apiserver', 'none'];

export const volumeDecorator: ControllerChart = {
  values: {
    usage: {
      about: 'How full each volume is, from the kubelets.',
      values: {
        source: text(
          '`kubelet` needs `nodes/stats`. `apiserver` needs `nodes/proxy`, which can also run commands in any pod. Or `none`.',
          'kubelet',
          { enum: SOURCES },
        ),
        interval: text(
          'How often each node that hosts a claim is asked: `1s` to `999s`, or `1m` to `60m`.',
          '1m',
          {
            pattern: '^([1-9][0-9]{0,2}s|([1-9]|[1-5][0-9]|60)m)$',
          },
        ),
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
