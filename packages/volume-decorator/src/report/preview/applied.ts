// What the API server would store for a manifest, as far as storage is concerned.
import type { Deployment, KubeObject, PersistentVolumeClaim, StatefulSet } from '@stowage/reconcile';

type Replicated = KubeObject & { spec?: { replicas?: number } };

/** An object that is there keeps its identity, and its pods with it. */
export function applied<T extends KubeObject>(manifest: T, existing: KubeObject | undefined, now: string): T {
  const { name, namespace, annotations } = manifest.metadata;
  const fresh = {
    name,
    namespace,
    uid: `${manifest.kind ?? ''}/${name}`,
    resourceVersion: '',
    creationTimestamp: now,
  };
  return { ...manifest, status: undefined, metadata: { ...(existing?.metadata ?? fresh), annotations } };
}

export function withReplicas<T extends Replicated>(manifest: T, present = 1): T {
  return { ...manifest, spec: { replicas: present, parallelism: 1, ...manifest.spec } };
}

export function withStrategy(deployment: Deployment): Deployment {
  const { spec } = deployment;
  if (!spec || spec.strategy?.type === 'Recreate') return deployment;
  const rollingUpdate = { maxUnavailable: '25%', maxSurge: '25%', ...spec.strategy?.rollingUpdate };
  return { ...deployment, spec: { ...spec, strategy: { rollingUpdate } } };
}

/** YAML reads a bare count of bytes as a number. */
export function withTextSize<T extends Pick<PersistentVolumeClaim, 'spec'>>(claim: T): T {
  const { resources } = claim.spec ?? {};
  const requests = { storage: String(resources?.requests?.['storage']) };
  return { ...claim, spec: { ...claim.spec, resources: { ...resources, requests } } };
}

/** The claims of each of a set's replicas, by template. */
export function claimsOf({ metadata, spec }: StatefulSet): PersistentVolumeClaim[][] {
  return (spec?.volumeClaimTemplates ?? []).map((template) =>
    Array.from({ length: spec?.replicas ?? 1 }, (_, i) => {
      const name = `${template.metadata?.name ?? ''}-${metadata.name}-${(spec?.ordinals?.start ?? 0) + i}`;
      return {
        spec: template.spec,
        metadata: { ...metadata, name, uid: name, annotations: template.metadata?.annotations },
      };
    }),
  );
}
