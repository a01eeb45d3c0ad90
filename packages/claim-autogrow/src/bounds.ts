// What keeps a claim below its own limit: its namespace's quotas, and a home's pool.
import { DEFAULT_HOME_GROWTH, ResourceQuota, VDICLUSTER_PREFIX } from '@stowage/claims';
import { builtin, essentialsOf, indexBy, view, type Cache, type KubeObject } from '@stowage/reconcile';
import type { Claim } from './claim.ts';
import type { Bound } from './decisions/decide.ts';
import { bytesIn, Mi, quantity } from './decisions/sizes.ts';

const STORAGE = 'requests.storage';

/** As much of userdata-volumes' kind as bounds a home. */
interface UserVolumePool extends KubeObject {
  spec: {
    maxSize?: string | number;
    claimTemplate: { resources?: { requests?: { storage?: string | number } } };
  };
}

export const Pools = view(
  builtin<UserVolumePool>('stowage.dev/v1alpha1', 'UserVolumePool', 'uservolumepools', 'Cluster'),
  { optional: true },
);

/** The bytes that each quota has left, by resource. One with scopes is left to the API server. */
export const Quotas = view(ResourceQuota, {
  project: (quota) => {
    const { scopes, scopeSelector } = quota.spec ?? {};
    // Admission goes by the status, which follows the spec a moment later.
    const { hard = {}, used = {} } = quota.status ?? {};
    const resources = Object.keys(hard).filter((name) => name.endsWith(STORAGE) && !scopes && !scopeSelector);
    const left = resources.map((name) => [name, bytesIn(hard[name]) - bytesIn(used[name])] as const);
    return { metadata: essentialsOf(quota), left };
  },
});
const quotasByNamespace = indexBy(Quotas, ({ metadata }) => metadata.namespace);

/** In whole units, since a driver would round a rest up. */
export function quotaBounds({ metadata, request, className }: Claim, unit: number, cache: Cache): Bound[] {
  const counted = [STORAGE, `${className}.storageclass.storage.k8s.io/${STORAGE}`];
  return cache.find(quotasByNamespace, metadata.namespace ?? '').flatMap((quota) =>
    quota.left
      .filter(([resource]) => counted.includes(resource))
      .map(([resource, left]) => ({
        size: quantity(bytesIn(request) + left, unit, Math.floor),
        state: 'QuotaExceeded',
        warning: `It needs to grow, but ResourceQuota ${quota.metadata.name} has too little ${resource} left`,
      })),
  );
}

export function poolBounds(name: string | undefined, cache: Cache): Bound[] {
  // A VDICluster states no bound for its homes.
  if (name === undefined || name.startsWith(VDICLUSTER_PREFIX)) return [];
  const spec = cache.get(Pools, { name })?.spec;
  const usual = bytesIn(spec?.claimTemplate.resources?.requests?.storage);
  const size = String(spec?.maxSize ?? quantity(DEFAULT_HOME_GROWTH * usual, Mi, Math.floor)).trim();
  const why = spec
    ? `the maxSize of UserVolumePool ${name} allows no more`
    : `its UserVolumePool ${name} is gone`;
  return [{ size, state: 'LimitReached', warning: `It needs to grow, but ${why}` }];
}
