import { list, NAMESPACE_PATTERN, toggle, type ControllerChart } from '@stowage/tools';

const POLICY = '--requests-policy=any';

export const chart: ControllerChart = {
  values: {
    admissionPolicies: {
      about: 'ValidatingAdmissionPolicies. Turn one off only where another admission control does its job.',
      values: {
        requests: toggle('A request may name only its creator, unless they hold `use` on the pool.', true),
        claims: toggle(
          "Only those who may patch volumes can change Stowage's labels, annotations and finalizer on claims.",
          true,
        ),
        volumes: toggle('Kubernetes may not bind a home by itself, as it would after a restore.', true),
        sessions: toggle(
          'A Session may name only its creator, unless that is kvdi or holds `use` on the VDICluster.',
          true,
        ),
        maps: toggle("Only those who may patch volumes can change the entries of kvdi's volume maps.", true),
      },
    },
    kvdi: {
      about: "kvdi's VDIClusters and Sessions, whose CRDs need not be installed.",
      values: {
        enabled: toggle('Serve them.', true),
        clusters: list(
          "Each VDICluster, as `APP_NAMESPACE/NAME`. The namespace must exist. The controller gets no ConfigMap but these clusters' volume maps.",
          ['default/kvdi'],
          { type: 'string', pattern: `^${NAMESPACE_PATTERN}/[a-z0-9][a-z0-9.-]*$` },
        ),
        managed: toggle(
          "Also serve clusters that have only a `userdataSpec`. kvdi's own volume step must not run.",
          false,
        ),
      },
    },
  },
  // `templates/map-roles.yaml` grants the maps.
  roles: { default: ['--kvdi-clusters=', POLICY], 'without-kvdi': ['--kvdi=false', POLICY] },
};
