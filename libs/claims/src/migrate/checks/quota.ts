import { builtin, meets, type KubeObject } from '@stowage/reconcile';
import { bytesOf } from '../../core/quantity.ts';
import { sizeOf, type ClaimSpec } from '../../core/spec.ts';

type Amounts = Record<string, string>;

interface Scope {
  scopeName: string;
  operator: string;
  values?: string[];
}

export interface ResourceQuota extends KubeObject {
  spec?: { hard?: Amounts; scopes?: string[]; scopeSelector?: { matchExpressions?: Scope[] } };
  status?: { hard?: Amounts; used?: Amounts };
}

export const ResourceQuota = builtin<ResourceQuota>('v1', 'ResourceQuota', 'resourcequotas');

/**
 * Why a namespace's quotas would refuse the added claims once the freed ones are gone. A server dry run cannot tell:
 * it counts the claim that will have made room, and does not add up several.
 */
export function quotaProblem(
  quotas: readonly ResourceQuota[],
  { added, freed = [] }: { added: readonly ClaimSpec[]; freed?: readonly ClaimSpec[] },
): string | undefined {
  for (const { metadata, spec, status } of quotas) {
    const named = (spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' }));
    const scopes = [...named, ...(spec?.scopeSelector?.matchExpressions ?? [])];
    // Every other scope is one of pods.
    const counts = ({ volumeAttributesClassName: name }: ClaimSpec): boolean =>
      scopes.every((scope) => scope.scopeName === 'VolumeAttributesClass' && meets(name, scope));
    for (const [resource, hard] of Object.entries(spec?.hard ?? {})) {
      const asked = usage(added.filter(counts), resource);
      const total = (bytesOf(status?.used?.[resource]) ?? 0n) - usage(freed.filter(counts), resource) + asked;
      if (asked > 0n && total > (bytesOf(hard) ?? 0n))
        return `quota ${metadata.name} of namespace ${String(metadata.namespace)} limits ${resource} to ${hard}, which leaves no room`;
    }
  }
  return undefined;
}

function usage(specs: readonly ClaimSpec[], resource: string): bigint {
  const of = (spec: ClaimSpec): bigint => {
    const general = resource.replace(`${String(spec.storageClassName)}.storageclass.storage.k8s.io/`, '');
    if (general === 'requests.storage') return bytesOf(sizeOf(spec)) ?? 0n;
    return ['persistentvolumeclaims', 'count/persistentvolumeclaims'].includes(general) ? 1n : 0n;
  };
  return specs.reduce((sum, spec) => sum + of(spec), 0n);
}
