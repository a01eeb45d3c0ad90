import { bytesOf, DEFAULT_HOME_GROWTH, isLarger, sizeProblem, type ClaimSpec } from '@stowage/claims';
import type { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import type { UserVolumePool } from '../api.ts';
import { wasMatched } from './keys.ts';

type Rules = UserVolumePool['spec'];

/** A pool's rules, whichever kind of object states them. */
export interface Pool extends Rules {
  /** Where the admitted namespaces are stated, for messages. */
  namespacesField: string;
}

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

/** No bound keeps a user from the size that their home already has. */
export function sizeProblemIn(
  pool: Rules,
  field: string,
  size: string,
  present?: string,
): string | undefined {
  const problem = sizeProblem(size);
  if (problem) return `${field} ${problem}`;
  const { maxSize } = pool;
  const most = maxSize ?? String((bytesOf(defaultSize(pool)) ?? 0n) * BigInt(DEFAULT_HOME_GROWTH));
  if (!isLarger(size, most) || !isLarger(size, present)) return undefined;
  const bound =
    maxSize === undefined
      ? `${DEFAULT_HOME_GROWTH} times the template's ${defaultSize(pool)}, and the pool has no spec.maxSize`
      : `the pool's spec.maxSize of ${maxSize}`;
  return `${field} is ${size}, which is more than ${bound}`;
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
  claim: PersistentVolumeClaim,
  volume: PersistentVolume | undefined,
  pool: Pool | undefined,
): boolean {
  const { spec = {} } = claim;
  const template = pool?.claimTemplate ?? {};
  const differs = (own: unknown, pools: unknown): boolean =>
    own !== undefined && !isDeepStrictEqual(own, pools);
  // A restored claim names its volume too, but that one was reserved for it.
  const tookAFreeOne =
    volume !== undefined && wasMatched(volume) && spec.volumeName !== undefined && !wasMatched(claim);
  return (
    tookAFreeOne || differs(spec.selector, template.selector) || differs(sourceOf(spec), sourceOf(template))
  );
}

/** The server copies either field into the other. */
function sourceOf({ dataSource, dataSourceRef }: Pick<ClaimSpec, 'dataSource' | 'dataSourceRef'>): unknown {
  const source: ClaimSpec['dataSourceRef'] = dataSourceRef ?? dataSource;
  return source && [source.apiGroup ?? '', source.kind, source.namespace, source.name];
}
