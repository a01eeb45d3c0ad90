import type { Resources, Toleration } from './pod-spec.ts';

/** Where and how the pods run that copy a claim's data. */
export interface Copier {
  /** Of an offline copy, and its two claims. It must admit pods of the `baseline` Pod Security level. */
  namespace: string;
  /**
   * Copy ahead while the claim's pods run, by two pods beside them. That takes the right to create pods, Secrets and
   * NetworkPolicies in the claims' namespaces, which is a great one. Default: one Job copies, offline.
   */
  live?: boolean;
  /** It needs bash and the GNU tools, and for `live` Node.js and Perl. Default: Node.js on Debian slim. */
  image?: string;
  /** How long the copy may take, with its wait for a volume and a node. Default: 12 hours. */
  deadlineSeconds?: number;
  /** Extended attributes that the new volume need not keep, such as `system.nfs4_acl` or `user.*`. Default: none. */
  dropAttributes?: readonly string[];
  /** Beyond those of the workload. */
  tolerations?: readonly Toleration[];
  /** Of each copying pod. Default: the first of a few that the namespace admits. */
  resources?: Resources;
  /** Names of Secrets in the namespace where the pods run. */
  pullSecrets?: readonly string[];
}

/** The image of the copying pods, unless a {@link Copier} names another. */
export const DEFAULT_COPY_IMAGE = 'docker.io/library/node:24.11.1-bookworm-slim';
export const DEFAULT_DEADLINE_SECONDS = 12 * 3600;
