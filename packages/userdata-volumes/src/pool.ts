import { isLarger, sizeProblem } from '@stowage/claims';
import type { PersistentVolumeClaim } from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import type { UserVolumePool } from './api.ts';

/** A pool's rules, whichever kind of object states them. */
export type Pool = UserVolumePool['spec'];

type ClaimSpec = NonNullable<PersistentVolumeClaim['spec']>;

const SIZE = 'spec.claimTemplate.resources.requests.storage';

export function defaultSize({ claimTemplate }: Pool): string {
  return String(claimTemplate.resources?.requests?.['storage'] ?? '');
}

/** Why the pool can serve nobody, with the field's name. */
export function poolProblem(pool: Pool): string | undefined {
  const { claimTemplate, maxSize } = pool;
  if (claimTemplate.volumeName) return 'spec.claimTemplate.volumeName would give every user the same volume';
  if (!claimTemplate.accessModes?.length) return 'spec.claimTemplate.accessModes is required';
  const limit = maxSize === undefined ? undefined : sizeProblem(maxSize);
  return limit ? `spec.maxSize ${limit}` : sizeProblemIn(pool, SIZE, defaultSize(pool));
}

export function sizeProblemIn({ maxSize }: Pool, field: string, size: string): string | undefined {
  const problem = sizeProblem(size);
  if (problem) return `${field} ${problem}`;
  if (maxSize === undefined || !isLarger(size, maxSize)) return undefined;
  return `${field} is ${size}, which is more than the pool's spec.maxSize of ${maxSize}`;
}

export function firstClaimSpec({ claimTemplate }: Pool, storage: string): ClaimSpec {
  const { resources } = claimTemplate;
  // The server takes a bare number for a quantity, though the model's type does not.
  return {
    ...claimTemplate,
    resources: { ...resources, requests: { ...resources?.requests, storage } },
  } as ClaimSpec;
}

/** Whether the claim leaves the choice of its volume and contents to the pool. */
export function followsTemplate(
  { metadata, spec = {} }: PersistentVolumeClaim,
  { claimTemplate }: Pool,
): boolean {
  const choseVolume = spec.volumeName && !metadata.annotations?.['pv.kubernetes.io/bound-by-controller'];
  const { storageClassName = spec.storageClassName } = claimTemplate;
  return (
    !choseVolume &&
    spec.storageClassName === storageClassName &&
    isDeepStrictEqual(spec.selector, claimTemplate.selector) &&
    isDeepStrictEqual(sourceOf(spec), sourceOf(claimTemplate))
  );
}

/** The server copies either field into the other. */
function sourceOf({ dataSource, dataSourceRef }: Pick<ClaimSpec, 'dataSource' | 'dataSourceRef'>): unknown[] {
  const source: ClaimSpec['dataSourceRef'] = dataSourceRef ?? dataSource;
  return [source?.apiGroup ?? '', source?.kind, source?.namespace, source?.name];
}
