import { holdersOf, PROTECTION } from '@stowage/claims';
import { isTerminating, quoted } from '@stowage/reconcile';
import type { Finding } from '../api.ts';
import { some } from '../decisions/text.ts';
import { finding, kubectl, PATIENCE_MS, type Evidence, type NextStep } from './finding.ts';
import { somePods } from './pods.ts';

const RETAIN = JSON.stringify({ spec: { persistentVolumeReclaimPolicy: 'Retain' } });

export function volumeDeleting({ volume }: Evidence): Finding | undefined {
  if (!volume?.deletion) return undefined;
  const { metadata, deletion } = volume;
  const cause = `Someone has deleted volume ${metadata.name}, which cannot be undone. It goes as soon as the claim does`;
  if (deletion.erasesDisk) {
    return finding('critical', 'VolumeDeleting', `${cause}, and its disk may be erased with it.`, {
      text: 'Make the disk outlive it.',
      command: kubectl('patch pv', metadata, '-p', RETAIN),
    });
  }
  const disk = deletion.disk ? ` ${quoted(deletion.disk)}` : '';
  return finding(
    'warning',
    'VolumeDeleting',
    `${cause}, and then nothing in the cluster leads to its disk${disk}.`,
    {
      text: 'Keep its manifest, to create it again from.',
      command: kubectl('get pv', metadata, '-o', 'yaml'),
    },
  );
}

export function deletionBlocked({ claim, volume, pods, isPast }: Evidence): Finding | undefined {
  const finalizers = claim.awaitedFinalizers ?? [];
  const holders = finalizers.includes(PROTECTION) ? holdersOf(claim, pods) : [];
  // The finalizers without a domain are the garbage collector's, and go by themselves.
  const others = finalizers.filter((name) => name !== PROTECTION && name.includes('/'));
  const awaited = [
    holders.length > 0 && somePods(holders),
    others.length > 0 && some('finalizer', others),
  ].filter(Boolean);
  if (awaited.length === 0) return undefined;

  const staying = holders.filter((pod) => !isTerminating(pod));
  const isStuck = staying.length > 0 || isPast(claim.metadata.deletionTimestamp ?? '', PATIENCE_MS);
  const blocked = (step: NextStep): Finding =>
    finding(
      isStuck ? 'warning' : 'info',
      'DeletionBlocked',
      `Deletion waits for ${awaited.join(', and for ')}.`,
      step,
    );
  if (holders.length === 0) return blocked('Check the controller that is to remove each.');
  if (!volume || staying.every(({ finished }) => finished))
    return blocked('Delete each pod, or the workload that makes it: a finished pod holds the claim too.');
  // The data goes with the last pod, so this may be the last chance to notice.
  return blocked({
    text: 'The claim goes once those pods are deleted, finished ones too. If its data is still wanted, retain the volume first.',
    command: kubectl('patch pv', volume.metadata, '-p', RETAIN),
  });
}
