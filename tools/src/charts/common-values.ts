import {
  labels,
  list,
  NAMESPACE_PATTERN,
  object,
  SCALAR,
  text,
  toggle,
  type Group,
  type Schema,
  type Value,
  type Values,
} from './value.ts';

const SECRET: Schema = { type: ['string', 'object'], required: ['name'] };

export const GLOBAL: Group = {
  about: 'Shared with the other charts of a release.',
  open: true,
  values: {
    imageRegistry: text(
      'Put before `image.repository`. Empty: `stowage/*` must be loaded into the nodes.',
      '',
      {
        not: { pattern: '://' },
      },
    ),
    imagePullSecrets: list('Pull secrets of every pod, as names or as `{name: ...}`.', [], SECRET),
  },
};

export const WATCH_NAMESPACES: Value = list(
  'Serve only these namespaces, which must exist, and have rights in no others. Empty means all.',
  [],
  { type: ['string', 'integer'], pattern: `^${NAMESPACE_PATTERN}$` },
);

/** What the library chart's templates read. */
export function commonValues(repository: string): Values {
  return {
    image: {
      about: "The controller's image.",
      values: {
        repository: text('Its name, without a tag.', repository, { minLength: 1 }),
        // A fraction is refused, as YAML reads the tag 1.10 as 1.1.
        tag: text("Its tag. Empty means the chart's `appVersion`.", '', { type: ['string', 'integer'] }),
        digest: text('Pins it, as in `sha256:...`.', '', { pattern: '^(sha256:[a-f0-9]{64})?$' }),
        pullPolicy: text('It is `Never` for `stowage/*` with no registry.', 'IfNotPresent', {
          enum: ['Always', 'IfNotPresent', 'Never'],
        }),
      },
    },
    imagePullSecrets: list('Pull secrets, besides the global ones.', [], SECRET),
    replicaCount: {
      about: 'One replica leads, and the others stand by.',
      default: 1,
      schema: { type: 'integer', minimum: 0 },
    },
    logLevel: text('`debug`, `info`, `warn` or `error`.', 'info', {
      enum: ['debug', 'info', 'warn', 'error'],
    }),
    leaderElection: {
      about: 'The Lease that replicas contend for.',
      values: {
        id: text("The Lease's name. Empty means the controller's own default."),
        namespace: text("The Lease's namespace. Empty means the release's.", '', {
          pattern: `^(${NAMESPACE_PATTERN})?$`,
        }),
      },
    },
    crds: {
      about: 'The CustomResourceDefinitions.',
      values: {
        enabled: toggle('Install and upgrade the CRDs. Turn it off where something else owns them.', true),
        keep: toggle(
          'Keep the CRDs on uninstall. Without this, every object of their kinds is deleted.',
          true,
        ),
      },
    },
    rbac: {
      about: 'Roles and their bindings.',
      values: {
        create: toggle('Grant the controller the permissions that it declares.', true),
        aggregate: toggle('With `rbac.create`, add its namespaced kinds to the built-in user roles.', true),
      },
    },
    serviceAccount: {
      about: "The pods' identity.",
      values: {
        create: toggle('Create the service account.', true),
        name: text("Its name, required if it is not created. Empty means the Deployment's."),
        annotations: labels('Its annotations.'),
      },
    },
    resources: object('Requests and limits. Memory grows with the cluster, so no limit is set.', {
      requests: { cpu: '10m', memory: '96Mi' },
    }),
    podSecurityContext: object(
      'Meets the restricted level, and leaves the user id to the image or OpenShift.',
      {
        runAsNonRoot: true,
        seccompProfile: { type: 'RuntimeDefault' },
      },
    ),
    securityContext: object("The container's. Meets the restricted level, with a read-only root.", {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    }),
    podLabels: labels('More labels for the pods.'),
    podAnnotations: labels('Annotations for the pods.'),
    nodeSelector: { ...labels('Labels that a node must have.'), default: { 'kubernetes.io/os': 'linux' } },
    tolerations: list("The pods' tolerations."),
    affinity: object("The pods' affinity."),
    topologySpreadConstraints: list('How to spread the pods. One without a `labelSelector` gets theirs.'),
    priorityClassName: text("The pods' priority class."),
    podDisruptionBudget: {
      about: 'A limit on evictions.',
      values: {
        enabled: toggle('Create a PodDisruptionBudget.', false),
        maxUnavailable: {
          about: 'How many pods may be evicted at once, as a number or a percentage.',
          default: 1,
          schema: { type: ['integer', 'string'], minimum: 0, pattern: '^[0-9]+%$' },
        },
      },
    },
    networkPolicy: {
      about: "A limit on the pods' traffic.",
      values: {
        enabled: toggle('Create a NetworkPolicy that allows only the traffic below.', false),
        metricsFrom: list('Peers that may read the metrics: any pod by default, nobody if empty.', [
          { namespaceSelector: {} },
        ]),
        egress: list("Egress rules. The default allows DNS and the API server's usual ports, 443 and 6443.", [
          { ports: [53, 443, 6443].map((port) => ({ protocol: 'TCP', port })) },
          { ports: [{ protocol: 'UDP', port: 53 }] },
        ]),
      },
    },
    serviceMonitor: {
      about: 'Scraping by the Prometheus Operator.',
      values: {
        enabled: toggle('Create a ServiceMonitor, and a Service for the metrics.', false),
        interval: text("Time between scrapes, as in `30s`. Empty means Prometheus's own.", '', {
          pattern: '^([0-9]+(ms|[smhdwy]))*$',
        }),
        labels: labels('Labels by which your Prometheus selects it.'),
      },
    },
    prometheusRule: {
      about: 'Alerts for the Prometheus Operator.',
      values: {
        enabled: toggle('Create a PrometheusRule with the alerts. Needs `serviceMonitor.enabled`.', false),
        labels: labels('Labels by which your Prometheus selects it.'),
      },
    },
    nameOverride: text("Replaces the chart's name in names and labels."),
    fullnameOverride: text('Replaces the name of the Deployment and its companions.'),
    extraArgs: list(
      'More flags. The roles do not follow these, so prefer a value where one exists.',
      [],
      SCALAR,
    ),
    extraEnv: list("More of the container's `env`."),
    extraVolumes: list("More of the pods' `volumes`."),
    extraVolumeMounts: list("More of the container's `volumeMounts`."),
    extraObjects: list('More manifests, installed as they are and deleted with the release.'),
  };
}
