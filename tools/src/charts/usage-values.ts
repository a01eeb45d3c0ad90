import type { ControllerChart } from './controller-chart.ts';
import { duration, text, toggle, type Group, type Values } from './value.ts';

/** The values that `stowage-library.measuringController` reads, with the chart's own among them. */
export function usageValues(sources: readonly string[], own: Values = {}): Group {
  const none = sources.includes('none') ? ' Or `none`.' : '';
  return {
    about: 'How full each volume is, from the kubelets.',
    values: {
      source: text(
        `\`kubelet\` needs \`nodes/stats\`. \`apiserver\` needs \`nodes/proxy\`, which can also run commands in any pod.${none}`,
        'kubelet',
        { enum: sources },
      ),
      interval: duration('How often each node that hosts a claim is asked, from `1s` to `1h`.', '1m', {
        minimum: 1,
        maximum: 3600,
      }),
      ...own,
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
  };
}

export function usageRoles(sources: readonly string[]): ControllerChart['roles'] {
  return Object.fromEntries(sources.map((source) => [source, [`--usage-source=${source}`]]));
}
