import {
  builtin,
  can,
  defineController,
  PersistentVolume,
  PersistentVolumeClaim,
  ready,
  view,
  type Controller,
  type KubeObject,
} from '@stowage/reconcile';
import { boundVolume, replaceConditions, type ClaimStatus } from './volumes.ts';

type VolumeAttributesClass = KubeObject & { parameters?: Record<string, string> };

/** Optional, since it is served as `v1` only from Kubernetes 1.34. */
export const attributesClasses = view(
  builtin<VolumeAttributesClass>(
    'storage.k8s.io/v1',
    'VolumeAttributesClass',
    'volumeattributesclasses',
    'Cluster',
  ),
  { optional: true },
);

const [MODIFYING, MODIFY_ERROR] = ['ModifyingVolume', 'ModifyVolumeError'];

/** Follows a claim's `volumeAttributesClassName`, as external-resizer does. */
export function modifying(): Controller {
  return defineController({
    name: 'modify',
    for: PersistentVolumeClaim,
    watches: [PersistentVolume, attributesClasses],
    access: [
      can(PersistentVolume, ['patch']),
      can(PersistentVolumeClaim, ['patch'], { subresource: 'status' }),
    ],
    async reconcile(claim, { cache, api }) {
      const name = claim.spec?.volumeAttributesClassName;
      const { currentVolumeAttributesClassName: current, modifyVolumeStatus } = claim.status ?? {};
      if (!modifyVolumeStatus && (!name || name === current)) return ready();
      const volume = boundVolume(cache, claim);
      if (!volume) return ready();

      const status = statusAfter(claim, name ? cache.get(attributesClasses, { name }) : undefined);
      if (status.currentVolumeAttributesClassName && volume.spec?.csi) {
        await api.patch(PersistentVolume, volume, { spec: { volumeAttributesClassName: name } });
      }
      await api.setStatus(PersistentVolumeClaim, claim, status);
      return ready();
    },
  });
}

function statusAfter(
  claim: PersistentVolumeClaim,
  attributes: VolumeAttributesClass | undefined,
): ClaimStatus {
  const name = claim.spec?.volumeAttributesClassName;
  // Taking the class off the claim ends the attempts, but the last one's status and error stay.
  if (!name) return { conditions: replaceConditions(claim, [MODIFYING], []) };
  if (!attributes)
    return { modifyVolumeStatus: { status: 'Pending', targetVolumeAttributesClassName: name } };

  const refusal = attributes.parameters?.['infeasible'];
  const types = [MODIFYING, MODIFY_ERROR];
  if (!refusal) {
    const conditions = replaceConditions(claim, types, []);
    return { currentVolumeAttributesClassName: name, modifyVolumeStatus: undefined, conditions };
  }
  return {
    modifyVolumeStatus: { status: 'Infeasible', targetVolumeAttributesClassName: name },
    conditions: replaceConditions(claim, types, [
      { type: MODIFYING, message: `The change to ${name} failed` },
      { type: MODIFY_ERROR, reason: 'InvalidArgument', message: refusal },
    ]),
  };
}
