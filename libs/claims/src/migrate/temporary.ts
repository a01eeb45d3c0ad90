import type { KubeObject, Manifest, PersistentVolume, PersistentVolumeClaim, Ref } from '@stowage/reconcile';
import { COPYING, FOR_CLAIM, MOVE_FINALIZER } from '../core/keys.ts';
import type { ClaimSpec } from '../core/spec.ts';
import { SELECTED_NODE } from '../core/unbound.ts';
import { isLive, type Journal } from './journal-schema.ts';
import { withClassOf } from './successor.ts';

// With these, an operator or `kubectl apply --prune` would take a temporary claim for one of its own.
const OF_AN_OWNER = /^((\w+\.)?stowage\.dev|kubectl\.kubernetes\.io)\//;

/**
 * What a move creates. An offline copy goes from the claim `source` to `target`. `new` is in the real claim's namespace:
 * a live copy fills it, and for an offline one elsewhere it only has the volume made.
 */
export type Part = 'job' | 'sender' | 'receiver' | 'source' | 'target' | 'new';

/** Named for the claim's UID, which no two open moves share. */
export function refTo(part: Part, journal: Journal): Required<Ref> {
  const suffix = part === 'job' ? '' : `-${part}`;
  const { namespace } = part === 'new' || isLive(journal) ? journal.claim : journal.copier;
  return { namespace, name: `stowage-move-${journal.claim.uid}${suffix}` };
}

/** The claim that the copy fills. */
export function targetPartOf(journal: Journal): 'new' | 'target' {
  return isLive(journal) ? 'new' : 'target';
}

/**
 * How the copy mounts the old volume. Here `readOnly` turns off SELinux relabelling, which would shut out a workload
 * that has it mounted. But it also reaches the driver, which may refuse it, or make a first mount read-only for all.
 */
export function sourceMountOf(
  journal: Journal,
  { isMounted = false } = {},
): { claimName: string; readOnly?: boolean } {
  const neverWritable = journal.claim.spec.accessModes?.join() === 'ReadOnlyMany';
  const { name } = isLive(journal) ? journal.claim : refTo('source', journal);
  return { claimName: name, readOnly: isMounted || neverWritable || undefined };
}

/** The UID of the claim that is moved, if this is the name of one of the move's temporary claims. */
export function movedUidOf(claimName: string): string | undefined {
  return /^stowage-move-([\da-f-]{36})-[a-z]+$/.exec(claimName)?.[1];
}

/** With no owner reference: the journal alone decides when these go. */
export function metadataOf(part: Part, journal: Journal): Manifest<KubeObject>['metadata'] {
  const { namespace, name } = journal.claim;
  return {
    ...refTo(part, journal),
    labels: { [COPYING]: journal.claim.uid },
    annotations: { [FOR_CLAIM]: `${namespace}/${name}` },
  };
}

/** Whether the volume is reserved for a temporary claim of this name, which may be gone. */
export function isReservedFor(part: Part, journal: Journal, { spec }: PersistentVolume): boolean {
  return spec?.claimRef?.name === refTo(part, journal).name;
}

export function sourceClaimFor(journal: Journal): Manifest<PersistentVolumeClaim> {
  return { metadata: metadataOf('source', journal), spec: withoutOrigin(journal.claim.spec) };
}

/** A claim for the new volume: the one of this name, or else whichever Kubernetes finds or has made. */
export function targetClaimFor(
  part: 'target' | 'new',
  journal: Journal,
  volumeName?: string,
): Manifest<PersistentVolumeClaim> {
  const own = metadataOf(part, journal);
  const spec = { ...withoutOrigin(volumeSpecOf(journal)), volumeName };
  if (own.namespace !== journal.claim.namespace) return { metadata: own, spec };

  // Drivers choose secrets, keys and options by what the real claim says.
  const [labels, annotations] = [journal.claim.labels, withClassOf(spec, journal.claim.annotations)].map(
    (values = {}) => Object.fromEntries(Object.entries(values).filter(([key]) => !OF_AN_OWNER.test(key))),
  );
  const node = journal.target.provisioning?.node;
  const metadata = {
    ...own,
    labels: { ...labels, ...own.labels },
    annotations: {
      ...annotations,
      ...own.annotations,
      ...(node && { [SELECTED_NODE]: node }),
      // Argo CD can go by a label alone.
      'argocd.argoproj.io/sync-options': 'Prune=false',
    },
    // Whoever deletes it, its volume is retained first.
    finalizers: [MOVE_FINALIZER],
  };
  return { metadata, spec };
}

export function volumeSpecOf({ target }: Journal): ClaimSpec {
  return target.volumeSpec ?? target.spec;
}

function withoutOrigin({ dataSource, dataSourceRef, ...spec }: ClaimSpec): ClaimSpec {
  return spec;
}
