import { toggle } from '../value.ts';
import type { ControllerChart } from './chart.ts';

export const userdataVolumes: ControllerChart = {
  values: {
    admissionPolicies: {
      about: 'ValidatingAdmissionPolicies. Turn one off only where another admission control does its job.',
      values: {
        requests: toggle('A request may name only its creator, unless they hold `use` on the pool.', true),
        claims: toggle("Only those who may patch volumes can change Stowage's marks on claims.", true),
      },
    },
    kvdi: {
      about: "kvdi's VDIClusters and Sessions, whose CRDs need not be installed.",
      values: {
        enabled: toggle(
          'Serve them. This takes the right to read and write ConfigMaps in all namespaces.',
          true,
        ),
        managed: toggle(
          "Also serve clusters that have only a `userdataSpec`. kvdi's own volume step must not run.",
          false,
        ),
      },
    },
  },
  roles: { default: [], 'without-kvdi': ['--kvdi=false'] },
};
