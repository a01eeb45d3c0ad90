import { isLarger, sizeProblem } from 'stowage/claims';
import { defineController, PersistentVolumeClaim, ready, stalled, waiting } from 'stowage/reconcile';
import { Sandbox, VolumeSnapshot } from './api.ts';

export const sandboxes = defineController({
  for: Sandbox,
  owns: [PersistentVolumeClaim],
  watches: [VolumeSnapshot],
  async reconcile({ metadata: { namespace, name }, spec: { snapshotName, minSize } }, { cache, children }) {
    const problem = sizeProblem(minSize);
    if (problem) return stalled('Invalid', `spec.minSize ${problem}`);

    let [claim] = children.list(PersistentVolumeClaim);
    if (!claim) {
      const { readyToUse, restoreSize = minSize } =
        cache.get(VolumeSnapshot, { namespace, name: snapshotName })?.status ?? {};
      if (!readyToUse) return waiting('NoSnapshot', `VolumeSnapshot ${snapshotName} is not ready`);
      claim = await children.apply(PersistentVolumeClaim, {
        metadata: { namespace, name },
        spec: {
          accessModes: ['ReadWriteOnce'],
          resources: { requests: { storage: isLarger(restoreSize, minSize) ? restoreSize : minSize } },
          dataSource: { apiGroup: VolumeSnapshot.group, kind: VolumeSnapshot.kind, name: snapshotName },
        },
      });
    }
    if (claim.status?.phase !== 'Bound') return waiting('Restoring', `Claim ${name} is not bound yet`);
    return ready({ status: { volumeName: claim.spec?.volumeName } });
  },
});
