import { VDICLUSTER_PREFIX } from '@stowage/claims';
import { isObjectName, type KubeObject, type Ref } from '@stowage/reconcile';
import { keyFor, receiptName, type Owner } from '../core/keys.ts';
import type { Session, VDICluster } from './api.ts';

/** The user of a Session that names none. */
export const ANONYMOUS = 'anonymous';

export function poolNameFor(cluster: string): string {
  // A Session may name anything as its cluster, and a slash would spill into the user's part of the key.
  return VDICLUSTER_PREFIX + cluster.replaceAll('/', '%2F');
}

export function isClusterPool(pool: string): boolean {
  return pool.startsWith(VDICLUSTER_PREFIX);
}

export function clusterNameOf({ pool }: Owner): string {
  return pool.slice(VDICLUSTER_PREFIX.length);
}

export function sessionKey({ spec }: Session): string {
  return keyFor({ pool: poolNameFor(spec?.vdiCluster ?? ''), user: spec?.user || ANONYMOUS });
}

export function appNamespaceOf({ spec }: VDICluster): string {
  return spec?.appNamespace || 'default';
}

export function mapNameOf(cluster: string): string {
  return `${cluster}-userdata-volume-map`;
}

export function mapRefOf(cluster: VDICluster): Required<Ref> {
  return { namespace: appNamespaceOf(cluster), name: mapNameOf(cluster.metadata.name) };
}

/** The name that kvdi gives the user's claim, if the server would take it. Two users can have the same. */
export function kvdiClaimName(owner: Owner): string | undefined {
  const name = `${clusterNameOf(owner)}-${owner.user}-userdata`;
  return isObjectName(name) ? name : undefined;
}

/** A name that is valid for any user, and is no other's. A running desktop is deleted if it changes. */
export function hashedClaimName(owner: Owner): string {
  const slug = `${clusterNameOf(owner)}-${owner.user}`
    .toLowerCase()
    .slice(0, 46)
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
  return [...slug, receiptName(keyFor(owner)).slice(0, 16)].join('-');
}

/** Whether the claim looks as kvdi would have made it for this user. Any editor could make one that does. */
export function looksLikeKvdis(owner: Owner, { metadata: { name, labels } }: KubeObject): boolean {
  return (
    name === kvdiClaimName(owner) &&
    labels?.['desktopUser'] === owner.user &&
    labels['vdiCluster'] === clusterNameOf(owner)
  );
}
