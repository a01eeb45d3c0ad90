import { expect, test } from '@jest/globals';
import { PersistentVolumeClaim } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { Narrator } from '../tools/src/stories/narrator.ts';
import { api, kubectl } from './support.ts';

test('a volume keeps its files when it grows, and on the private node its size is enforced', async () => {
  const story = new Narrator('nuxeo-pvc', { kubectl, hasNode: true, print: () => undefined });
  const metadata = { namespace: 'default', name: 'growing' };
  const size = (storage: string) => ({ resources: { requests: { storage } } });
  await api.create(PersistentVolumeClaim, {
    metadata,
    spec: { accessModes: ['ReadWriteOnce'], ...size('300Mi') },
  });
  const fill =
    'echo kept >/data/file; fallocate -l 600M /data/large 2>/dev/null || echo full; rm -f /data/large';
  // On kind a volume is a plain folder.
  expect(await story.inPod('default', 'growing', fill)).toBe(process.env['STOWAGE_ENTER'] ? 'full' : '');

  await eventually(async () =>
    api.patch(PersistentVolumeClaim, (await api.get(PersistentVolumeClaim, metadata))!, {
      spec: size('1Gi'),
    }),
  );
  await story.read('pvc/growing', '{.status.capacity.storage}', '1Gi');
  expect(await story.inPod('default', 'growing', 'fallocate -l 600M /data/large; cat /data/file')).toBe(
    'kept',
  );
});
