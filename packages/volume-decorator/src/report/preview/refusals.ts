// The changes that the API server would refuse.
import { differences, growthOf, isLarger, sizeOf, specOf, type ClaimSpec } from '@stowage/claims';
import { quoted, type PersistentVolumeClaim, type StatefulSet, type StorageClass } from '@stowage/reconcile';
import type { Finding } from '../../api.ts';
import { finding, kubectl, type NextStep } from '../../findings/finding.ts';

type ClassOf = (name: string) => StorageClass | 'unknown' | undefined;

export function claimChangeRefused(
  wanted: ClaimSpec,
  claim: PersistentVolumeClaim,
  classOf: ClassOf,
): Finding | undefined {
  const actual = specOf(claim);
  const cause = differenceOf(wanted, actual) ?? resizeRefusalOf(sizeOf(wanted), claim, classOf);
  if (!cause) return undefined;
  if (claim.status?.phase !== 'Bound') return refused(cause, 'Delete the pending claim first.');
  return refused(cause, moveTo(wanted, actual, kubectl('stowage migrate', claim.metadata)));
}

export function templateChangeRefused(
  wanted: StatefulSet,
  set: StatefulSet,
  classOf: ClassOf,
): Finding | undefined {
  const specsOf = ({ spec }: StatefulSet): Map<string, ClaimSpec> =>
    new Map(spec?.volumeClaimTemplates?.map(({ metadata, spec = {} }) => [metadata?.name ?? '', spec]));
  const [after, before] = [specsOf(wanted), specsOf(set)];
  const fixed = "A StatefulSet's claim templates cannot change";
  if (String([...after.keys()]) !== String([...before.keys()]))
    return refused(
      `${fixed}, and these have other names.`,
      'Delete the set with --cascade=orphan first, which keeps its pods and claims.',
    );

  for (const [name, spec] of after) {
    const actual = before.get(name) ?? {};
    const [size, present] = [sizeOf(spec), sizeOf(actual)];
    const isReplaced =
      differences(spec, actual).length + differences(actual, spec).length > 0 || isLarger(present, size);
    if (!isReplaced && !isLarger(size, present)) continue;
    const cause = `${fixed}, and template ${quoted(name)} does.`;
    const subject = { ...set.metadata, name: `sts/${set.metadata.name}` };
    const storageClass = actual.storageClassName ? classOf(actual.storageClassName) : 'unknown';
    if (isReplaced || (storageClass !== 'unknown' && !storageClass?.allowVolumeExpansion))
      return refused(cause, moveTo(spec, actual, kubectl('stowage migrate', subject, '--template', name)));
    const command = kubectl('stowage grow', subject, '--template', name, '--size', size);
    return refused(cause, { text: 'Grow the set first, and then apply.', command });
  }
  return undefined;
}

function differenceOf(wanted: ClaimSpec, actual: ClaimSpec): string | undefined {
  const [first] = differences(wanted, actual);
  return first && `The claim's ${first.field} cannot change from ${first.actual} to ${first.wanted}.`;
}

function resizeRefusalOf(size: string, claim: PersistentVolumeClaim, classOf: ClassOf): string | undefined {
  const present = sizeOf(claim.spec);
  if (!isLarger(size, present) && !isLarger(present, size)) return undefined;
  if (claim.status?.phase !== 'Bound') return 'A claim cannot be resized until it is bound.';
  // A request may come down, but only to more than the capacity.
  if (isLarger(present, size))
    return growthOf(claim, size, undefined) === 'enough'
      ? `The claim cannot shrink from ${present} to ${size}.`
      : undefined;
  const storageClass = classOf(specOf(claim).storageClassName ?? '');
  return storageClass === 'unknown' || storageClass?.allowVolumeExpansion
    ? undefined
    : `The claim cannot grow from ${present} to ${size}, since its class allows no expansion.`;
}

function moveTo(wanted: ClaimSpec, actual: ClaimSpec, migrate: readonly string[]): NextStep {
  const keep = 'Keep the present value in the manifest';
  const fields = differences(wanted, actual).map(({ field }) => field);
  const className = wanted.storageClassName;
  if (className === '' || fields.some((field) => field !== 'storageClassName'))
    return `${keep}, or use a claim of another name.`;
  const command = [
    ...migrate,
    ...(className ? ['--to-class', className] : []),
    '--size',
    sizeOf(wanted),
    '--evict',
  ];
  return { text: `${keep}, or move the data first.`, command };
}

function refused(cause: string, step: NextStep): Finding {
  return finding('critical', 'ChangeRefused', cause, step);
}
