export const Mi = 2 ** 20;
export const Gi = 2 ** 30;

/** A volume's entry in a kubelet's summary. By default, of claim `data`, with 100 of 1000 MiB used. */
export const volumeStats = (usedBytes = 100 * Mi, more: object = {}, claim = 'data') => ({
  time: '2026-01-20T00:00:00Z',
  availableBytes: 1000 * Mi - usedBytes,
  capacityBytes: 1000 * Mi,
  usedBytes,
  inodesFree: 59_990,
  inodes: 60_000,
  inodesUsed: 10,
  name: 'mount',
  pvcRef: { name: claim, namespace: 'shop' },
  ...more,
});

export const NODE_DISK = { availableBytes: 300 * Mi, capacityBytes: 900 * Mi, usedBytes: 600 * Mi };

/** A summary with these entries for each pod's UID, amid the kinds of entry that say nothing of claims. */
export const summary = (volumesByPod: Record<string, unknown[]>) => ({
  node: { nodeName: 'a', fs: NODE_DISK },
  pods: [
    { podRef: { name: 'plain', namespace: 'kube-system', uid: 'uid-plain' } },
    ...Object.entries(volumesByPod).map(([uid, volumes]) => ({
      podRef: { name: 'app', namespace: 'shop', uid },
      volume: [volumeStats(12_288, { name: 'token', pvcRef: undefined }), ...volumes],
    })),
  ],
});
