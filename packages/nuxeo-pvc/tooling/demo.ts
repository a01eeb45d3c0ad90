import type { Demo } from '@stowage/tools';

export async function run(demo: Demo): Promise<void> {
  const claim = '-n nuxeo pvc/binaries-pvc';
  const identity = (): Promise<string> => demo.read(claim, '{.metadata.uid} {.spec.volumeName}');

  await demo.apply('1-nuxeo.yaml');
  const size = await demo.read(claim, '{.status.capacity.storage}', '1Gi');
  const templated = await demo.read('-n nuxeo pvc/archive-data', '{.status.capacity.storage}', '500Mi');
  demo.say(
    `The default entry yields binaries-pvc (${size}), and the template yields archive-data (${templated}).`,
  );
  const before = await identity();
  const checksum =
    demo.hasNode &&
    (await demo.inPod(
      'nuxeo',
      'binaries-pvc',
      'head -c 20000000 /dev/urandom >/data/blob; md5sum /data/blob',
    ));

  await demo.apply('2-grow.yaml');
  const grown = await demo.read(claim, '{.status.capacity.storage}', '5Gi');
  demo.confirm(
    (await identity()) === before,
    `binaries-pvc has grown to ${grown}. It is the same claim, on the same volume.`,
  );
  if (demo.hasNode) {
    const after = await demo.inPod('nuxeo', 'binaries-pvc', 'md5sum /data/blob');
    demo.confirm(after === checksum, `A file of 20 MB that a pod wrote before is unchanged: ${after}`);
  }
}
