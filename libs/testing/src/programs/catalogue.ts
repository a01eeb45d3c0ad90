export const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'] as const;

/** The path of each program of a control plane. */
export type Programs = Record<(typeof PROGRAMS)[number], string>;

export const KUBERNETES_VERSION = '1.34.3';

/** conda-forge has no later etcd. */
export const CONDA_PACKAGES = [
  `kubernetes-server=${KUBERNETES_VERSION}`,
  `kubernetes-client=${KUBERNETES_VERSION}`,
  'etcd=3.4.16',
];

export const ETCD_DOWNLOAD_VERSION = '3.6.5';

/** What an installer needs from its caller. */
export interface Installation {
  /** A folder that does not exist yet. The programs go in its `bin`. */
  prefix: string;
  env: NodeJS.ProcessEnv;
  progress: (line: string) => void;
}
