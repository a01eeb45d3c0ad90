/** Which cluster to talk to, and as whom. Each is kubectl's flag of the same name. */
export interface ClusterOptions {
  /** A kubeconfig file. Default: `$KUBECONFIG` or `~/.kube/config`, else the pod's service account. */
  kubeconfig?: string;
  /** Default: the kubeconfig's current context. */
  context?: string;
  /** The name of a kubeconfig's cluster, in place of the context's. */
  cluster?: string;
  /** Likewise, of a user. */
  user?: string;
  server?: string;
  certificateAuthority?: string;
  tlsServerName?: string;
  insecureSkipTlsVerify?: boolean;
  token?: string;
  clientCertificate?: string;
  clientKey?: string;
  /** A user to impersonate. */
  as?: string;
  asUid?: string;
  asGroup?: string[];
  /** In seconds, for each request but a watch. 0 means a day. Default: 30. */
  requestTimeout?: number;
}
