import {
  addFinalizer,
  can,
  defineKeyedController,
  indexBy,
  isTerminating,
  PersistentVolume,
  ready,
  removeFinalizer,
  VolumeAttachment,
  type Controller,
} from '@stowage/reconcile';
import { attachmentsByVolume, isOurs } from './volumes.ts';

const FINALIZER = 'external-attacher/local-stowage-dev';

const detachSecondsOf = (volume: PersistentVolume | undefined): string | undefined =>
  volume && isOurs(volume) ? volume.spec?.csi?.volumeAttributes?.['detachSeconds'] : undefined;

/** Answers the VolumeAttachments of volumes that have `detachSeconds`, as external-attacher does. */
export function attaching(): Controller {
  return defineKeyedController({
    name: 'attach',
    keys: [indexBy(PersistentVolume, (volume) => detachSecondsOf(volume) && volume.metadata.name)],
    watches: [VolumeAttachment],
    access: [
      can(PersistentVolume, ['patch']),
      can(VolumeAttachment, ['patch']),
      can(VolumeAttachment, ['patch'], { subresource: 'status' }),
    ],
    async reconcile(name, { api, cache }) {
      const volume = cache.get(PersistentVolume, { name });
      const seconds = detachSecondsOf(volume);
      if (!volume || !seconds) return ready();
      const attachments = cache.find(attachmentsByVolume, name);
      if (!isTerminating(volume)) {
        if (attachments.length > 0) await addFinalizer(api, PersistentVolume, volume, FINALIZER);
      } else if (attachments.length === 0) await removeFinalizer(api, PersistentVolume, volume, FINALIZER);

      const waits: number[] = [];
      for (const attachment of attachments) {
        const { deletionTimestamp } = attachment.metadata;
        if (deletionTimestamp) {
          const wait = Date.parse(deletionTimestamp) + Number(seconds) * 1000 - Date.now();
          if (wait > 0) waits.push(wait);
          else await removeFinalizer(api, VolumeAttachment, attachment, FINALIZER);
        } else {
          const held = await addFinalizer(api, VolumeAttachment, attachment, FINALIZER);
          await api.setStatus(VolumeAttachment, held, { attached: true });
        }
      }
      return ready(waits.length > 0 ? { afterMs: Math.min(...waits) } : {});
    },
  });
}
