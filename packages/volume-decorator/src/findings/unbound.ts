// Why a claim has no volume.
import { quoted } from '@stowage/reconcile';
import type { Finding } from '../api.ts';
import { short } from '../decisions/text.ts';
import { activePods } from '../decisions/users.ts';
import { finding, kubectl, PATIENCE_MS, type Evidence, type NextStep } from './finding.ts';
import { somePods } from './pods.ts';

export function unbound(evidence: Evidence): Finding | undefined {
  const { claim, volumeIsGone, isPast } = evidence;
  if (claim.metadata.deletionTimestamp) return undefined;
  if (claim.phase === 'Lost' || (claim.phase === 'Bound' && volumeIsGone))
    return finding('critical', 'VolumeLost', ...whyNotItsVolume(evidence));
  if (claim.phase !== 'Pending') return undefined;
  if (!claim.volumeName) return withoutVolume(evidence);
  // Binding takes two writes, and a restore or a hand-over some more.
  const severity = isPast(claim.metadata.creationTimestamp, PATIENCE_MS) ? 'warning' : 'info';
  return finding(severity, 'VolumeUnavailable', ...whyNotItsVolume(evidence));
}

function whyNotItsVolume({ claim, namedVolume, volumeIsGone }: Evidence): [cause: string, step: NextStep] {
  const { namespace = '', name } = claim.metadata;
  const volume = `Its volume ${short(claim.volumeName ?? '')}`;
  const describe = kubectl('describe pvc', claim.metadata);
  if (volumeIsGone) {
    const step =
      'If the disk is still there, create a PersistentVolume of that name for it. Otherwise restore the data into a new claim.';
    return [`${volume} does not exist.`, step];
  }
  if (!namedVolume)
    return [
      `${volume} is gone, or is not this claim's.`,
      { text: 'Its Events tell which.', command: describe },
    ];
  const { metadata, unclaimed } = namedVolume;
  if (!unclaimed)
    return [
      `${volume} may be bound to another claim.`,
      { text: 'See which, and leave it to one.', command: kubectl('get pv', metadata) },
    ];
  if (unclaimed.reason === 'Available')
    return [
      `${volume} is free, but is not bound.`,
      { text: "The claim's Events tell what does not fit.", command: describe },
    ];
  const cause = `${volume} is not reserved for this claim: it is ${unclaimed.reason}${unclaimed.formerClaim ? `, after claim ${short(unclaimed.formerClaim)}` : ''}.`;
  if (!['Retained', 'Recreated', 'MigratedFrom'].includes(unclaimed.reason))
    return [cause, { text: 'See what is to become of it.', command: kubectl('describe pv', metadata) }];
  const command = kubectl('stowage restore', metadata, '--as', `${namespace}/${name}`);
  return [cause, { text: "If its data is this claim's, bind the two.", command }];
}

function withoutVolume(evidence: Evidence): Finding | undefined {
  const { claim, storageClass, classIsMissing, provisioningError, isPast } = evidence;
  if (classIsMissing) {
    return finding(
      'warning',
      'ClassMissing',
      `There is no StorageClass ${quoted(claim.className ?? '')} to make a volume.`,
      {
        text: 'Create that class or a volume of it, or re-create the claim with one that exists.',
        command: ['kubectl', 'get', 'storageclass'],
      },
    );
  }
  const command = kubectl('describe pvc', claim.metadata);
  if (provisioningError !== undefined) {
    const cause = `Provisioner ${storageClass?.provisioner ?? 'of its class'} failed with ${quoted(provisioningError)}.`;
    return finding('warning', 'ProvisioningFailed', cause, { text: 'Mend that. It keeps trying.', command });
  }
  // The class may not be read.
  if (claim.className && !storageClass) return undefined;

  const pods = storageClass?.waitsForPod ? activePods(evidence) : undefined;
  if (pods?.length === 0 && !claim.hasSelectedNode)
    return finding(
      'info',
      'WaitingForPod',
      'Its class gives it a volume only once a pod uses it.',
      'Nothing needs doing.',
    );
  const [firstPod] = pods?.map(({ metadata }) => metadata.creationTimestamp).sort() ?? [];
  const isLate = [claim.metadata.creationTimestamp, firstPod].every(
    (time) => !time || isPast(time, PATIENCE_MS),
  );
  const severity = isLate ? 'warning' : 'info';

  if (pods?.[0] && !claim.hasSelectedNode) {
    const text = pods.every(({ nodeName }) => nodeName)
      ? 'A pod with spec.nodeName never meets the scheduler, so use a nodeSelector in its place.'
      : "The pod's Events tell why no node fits.";
    const cause = `The scheduler has yet to choose a node for the volume, for ${somePods(pods)}.`;
    return finding(severity, 'WaitingForScheduler', cause, {
      text,
      command: kubectl('describe pod', pods[0].metadata),
    });
  }
  if (!storageClass?.provisioner) {
    const cause = `No free volume fits the claim, and it has no ${storageClass ? 'provisioner in its class' : 'class'} to make one.`;
    const text = 'Create a volume for it, or re-create the claim with a class that makes volumes.';
    return finding(severity, 'NoMatchingVolume', cause, {
      text,
      command: ['kubectl', 'get', 'storageclass'],
    });
  }
  if (claim.hasSource)
    return finding('info', 'WaitingForSource', 'Its volume is being filled from its data source.', {
      text: 'That can take hours.',
      command,
    });
  const cause = `Provisioner ${storageClass.provisioner} has made no volume yet, and has reported no failure.`;
  return finding(severity, 'WaitingForProvisioner', cause, {
    text: isLate ? 'Check that it runs, under exactly that name.' : 'That should take two minutes at most.',
    command,
  });
}
