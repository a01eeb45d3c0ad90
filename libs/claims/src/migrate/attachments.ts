import type { Node, PersistentVolume, VolumeAttachment } from '@stowage/reconcile';

/**
 * The nodes that still have the volume attached or mounted, as phrases. A force-deleted pod is gone from the API at
 * once, but can write until its node lets go.
 */
export function nodesHolding(
  volume: PersistentVolume,
  nodes: readonly Node[],
  attachments: readonly VolumeAttachment[],
  except?: string,
): string[] {
  const { csi } = volume.spec ?? {};
  // A kubelet's name for a volume is its plugin's, and then the driver's handle or the volume's own name.
  const ending = csi ? `/${csi.driver}^${csi.volumeHandle}` : `/${volume.metadata.name}`;
  const mounting = nodes.filter(({ status }) => status?.volumesInUse?.some((name) => name.endsWith(ending)));
  const attached = attachments.filter(
    ({ spec }) => spec.source.persistentVolumeName === volume.metadata.name,
  );
  const names = new Set([
    ...mounting.map(({ metadata }) => metadata.name),
    ...attached.map(({ spec }) => spec.nodeName),
  ]);
  if (except) names.delete(except);
  return [...names].map((name) =>
    nodes.some(({ metadata }) => metadata.name === name)
      ? `node ${name}`
      : `node ${name} (which is gone, so delete its VolumeAttachment)`,
  );
}
