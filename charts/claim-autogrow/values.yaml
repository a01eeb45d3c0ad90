# Written by `npm run generate`.

# Shared with the other charts of a release.
global:
  # Put before `image.repository`. Empty: `stowage/*` must be loaded into the nodes.
  imageRegistry: ''
  # Pull secrets of every pod, as names or as `{name: ...}`.
  imagePullSecrets: []

# How full each volume is, from the kubelets.
usage:
  # `kubelet` needs `nodes/stats`. `apiserver` needs `nodes/proxy`, which can also run commands in any pod.
  source: kubelet
  # How often each node that hosts a claim is asked, from `1s` to `1h`.
  interval: 1m
  # For the source `kubelet`.
  kubelet:
    # A ConfigMap whose `ca.crt` signs the kubelets' certificates. Empty means the cluster's authority.
    caConfigMap: ''
    # Do not verify the kubelets' certificates. Whoever poses as one gets the controller's token.
    insecureTls: false

# A Grafana dashboard of full volumes, growth and stuck moves.
dashboard:
  # Create it as a ConfigMap with the label `grafana_dashboard`, for Grafana's sidecar.
  enabled: false
  # More labels for that ConfigMap.
  labels: {}

# Serve only these namespaces, which must exist, and have rights in no others. Empty means all.
watchNamespaces: []

# The controller's image.
image:
  # Its name, without a tag.
  repository: stowage/claim-autogrow
  # Its tag. Empty means the chart's `appVersion`.
  tag: ''
  # Pins it, as in `sha256:...`.
  digest: ''
  # It is `Never` for `stowage/*` with no registry.
  pullPolicy: IfNotPresent

# Pull secrets, besides the global ones.
imagePullSecrets: []

# One replica leads, and the others stand by.
replicaCount: 1

# `debug`, `info`, `warn` or `error`.
logLevel: info

# The Lease that replicas contend for.
leaderElection:
  # The Lease's name. Empty means the controller's own default.
  id: ''
  # The Lease's namespace. Empty means the release's.
  namespace: ''

# The CustomResourceDefinitions.
crds:
  # Install and upgrade the CRDs. Turn it off where something else owns them.
  enabled: true
  # Keep the CRDs on uninstall. Without this, every object of their kinds is deleted.
  keep: true

# Roles and their bindings.
rbac:
  # Grant the controller the permissions that it declares.
  create: true
  # With `rbac.create`, add its namespaced kinds to the built-in user roles.
  aggregate: true

# The pods' identity.
serviceAccount:
  # Create the service account.
  create: true
  # Its name, required if it is not created. Empty means the Deployment's.
  name: ''
  # Its annotations.
  annotations: {}

# Requests and limits. Memory grows with the cluster, so no limit is set.
resources:
  requests:
    cpu: 10m
    memory: 96Mi

# Meets the restricted level, and leaves the user id to the image or OpenShift.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

# The container's. Meets the restricted level, with a read-only root.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop:
      - ALL

# More labels for the pods.
podLabels: {}

# Annotations for the pods.
podAnnotations: {}

# Labels that a node must have.
nodeSelector:
  kubernetes.io/os: linux

# The pods' tolerations.
tolerations: []

# The pods' affinity.
affinity: {}

# How to spread the pods. One without a `labelSelector` gets theirs.
topologySpreadConstraints: []

# The pods' priority class.
priorityClassName: ''

# A limit on evictions.
podDisruptionBudget:
  # Create a PodDisruptionBudget.
  enabled: false
  # How many pods may be evicted at once, as a number or a percentage.
  maxUnavailable: 1

# A limit on the pods' traffic.
networkPolicy:
  # Create a NetworkPolicy that allows only the traffic below.
  enabled: false
  # Peers that may read the metrics: any pod by default, nobody if empty.
  metricsFrom:
    - namespaceSelector: {}
  # Egress rules. The default allows DNS and the API server's usual ports, 443 and 6443.
  egress:
    - ports:
        - protocol: TCP
          port: 53
        - protocol: TCP
          port: 443
        - protocol: TCP
          port: 6443
    - ports:
        - protocol: UDP
          port: 53

# Scraping by the Prometheus Operator.
serviceMonitor:
  # Create a ServiceMonitor, and a Service for the metrics.
  enabled: false
  # Time between scrapes, as in `30s`. Empty means Prometheus's own.
  interval: ''
  # Labels by which your Prometheus selects it.
  labels: {}

# Alerts for the Prometheus Operator.
prometheusRule:
  # Create a PrometheusRule with the alerts. Needs `serviceMonitor.enabled`.
  enabled: false
  # Labels by which your Prometheus selects it.
  labels: {}

# Replaces the chart's name in names and labels.
nameOverride: ''

# Replaces the name of the Deployment and its companions.
fullnameOverride: ''

# More flags. The roles do not follow these, so prefer a value where one exists.
extraArgs: []

# More of the container's `env`.
extraEnv: []

# More of the pods' `volumes`.
extraVolumes: []

# More of the container's `volumeMounts`.
extraVolumeMounts: []

# More manifests, installed as they are and deleted with the release.
extraObjects: []
