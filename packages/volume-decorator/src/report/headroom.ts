import { bytesOf, type ResourceQuota } from '@stowage/claims';
import type { Headroom } from './report.ts';

const STORAGE = /^(?:(.+)\.storageclass\.storage\.k8s\.io\/)?requests\.storage$/;

/** A quota with scopes bounds only some claims, and is left out. */
export function headroomsOf({ metadata: { namespace = '' }, spec, status }: ResourceQuota): Headroom[] {
  if (spec?.scopes ?? spec?.scopeSelector) return [];
  return Object.entries(spec?.hard ?? {}).flatMap(([resource, hard]) => {
    const match = STORAGE.exec(resource);
    // Kubernetes admits no claim until it has counted.
    const left = Number((bytesOf(hard) ?? 0n) - (bytesOf(status?.used?.[resource] ?? hard) ?? 0n));
    return match ? { namespace, className: match[1], bytes: Math.max(left, 0) } : [];
  });
}
