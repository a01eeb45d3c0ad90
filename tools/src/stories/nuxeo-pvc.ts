import type { Narrator } from './narrator.ts';

export async function nuxeoPvc(story: Narrator): Promise<void> {
  const claim = '-n nuxeo pvc/binaries-pvc';
  const identity = (): Promise<string> => story.read(claim, '{.metadata.uid} {.spec.volumeName}');

  await story.apply('1-nuxeo.yaml');
  const size = await story.read(claim, '{.status.capacity.storage}', '1Gi');
  const templated = await story.read('-n nuxeo pvc/archive-data', '{.status.capacity.storage}', '500Mi');
  story.say(
    `The default entry yields binaries-pvc (${size}), and the template yields archive-data (${templated}).`,
  );
  const before = await identity();
  const checksum =
    story.hasNode &&
    (await story.inPod(
      'nuxeo',
      'binaries-pvc',
      'head -c 20000000 /dev/urandom >/data/blob; md5sum /data/blob',
    ));

  await story.apply('2-grow.yaml');
  const grown = await story.read(claim, '{.status.capacity.storage}', '5Gi');
  story.confirm(
    (await identity()) === before,
    `binaries-pvc has grown to ${grown}. It is the same claim, on the same volume.`,
  );
  if (story.hasNode) {
    const after = await story.inPod('nuxeo', 'binaries-pvc', 'md5sum /data/blob');
    story.confirm(after === checksum, `A file of 20 MB that a pod wrote before is unchanged: ${after}`);
  }
}
