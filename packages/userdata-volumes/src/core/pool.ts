import { isLarger, sizeProblem } from '@stowage/claims';
import type { PersistentVolumeClaim } from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import type { UserVolumePool } from '../api.ts';

type Rules = UserVolumePool['spec'];

/** A pool's rules, whichever kind of object states them. */
export interface Pool extends Rules {
  /** Where the admitted namespaces are stated, for messages. */
  namespacesField: string;
}

type ClaimSpec = NonNullable<PersistentVolumeClaim['spec']>;

export function defaultSize({ claimTemplate }: Rules): string {
  return String(claimTemplate.resources?.requests?.['storage'] ?? '');
}

/** Why the pool can serve nobody, with the field's name. `template` is the path of its claim template. */
export function poolProblem(pool: Rules, template = 'spec.claimTemplate'): string | undefined {
  const { claimTemplate, namespaceSelector, maxSize } = pool;
  // An empty `NotIn` would admit every namespace.
  if (
    namespaceSelector.matchExpressions?.some(
      ({ operator, values }) => operator.endsWith('In') && !values?.length,
    )
  )
    return 'spec.namespaceSelector.matchExpressions needs values for In and NotIn';
  if (claimTemplate.volumeName) return `${template}.volumeName would give every user the same volume`;
  if (!claimTemplate.accessModes?.length) return `${template}.accessModes is required`;
  const limit = maxSize === undefined ? undefined : sizeProblem(maxSize);
  if (limit) return `spec.maxSize ${limit}`;
  return sizeProblemIn(pool, `${template}.resources.requests.storage`, defaultSize(pool));
}

export function sizeProblemIn({ maxSize }: Rules, field: string, size: string): string | undefined {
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

/** Whether the claim chooses a volume or its contents in a way that the pool, if there is one, does not. */
export function bringsItsOwn(
  { metadata, spec = {} }: PersistentVolumeClaim,
  pool: Pool | undefined,
): boolean {
  const template = pool?.claimTemplate ?? {};
  const differs = (own: unknown, pools: unknown): boolean =>
    own !== undefined && !isDeepStrictEqual(own, pools);
  const boundForIt = metadata.annotations?.['pv.kubernetes.io/bound-by-controller'] !== undefined;
  return (
    (spec.volumeName !== undefined && !boundForIt) ||
    differs(spec.selector, template.selector) ||
    differs(sourceOf(spec), sourceOf(template))
  );
}

/** The server copies either field into the other. */
function sourceOf({ dataSource, dataSourceRef }: Pick<ClaimSpec, 'dataSource' | 'dataSourceRef'>): unknown {
  const source: ClaimSpec['dataSourceRef'] = dataSourceRef ?? dataSource;
  return source && [source.apiGroup ?? '', source.kind, source.namespace, source.name];
}
