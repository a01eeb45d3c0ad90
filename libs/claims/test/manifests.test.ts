import { afterAll, expect, test } from '@jest/globals';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CLAIM_SPEC, result, startMoves } from './stage.ts';

const { cluster, stage, addClass } = await startMoves();
afterAll(() => cluster.stop());
await addClass('fast');

const inField = (storageClassName: string) => ({ spec: { ...CLAIM_SPEC, storageClassName } });
const inAnnotation = (name: string) => ({
  spec: CLAIM_SPEC,
  annotations: { 'volume.beta.kubernetes.io/storage-class': name },
});

test.concurrent.each([
  ['client-side', [], inField],
  ['server-side', ['--server-side'], inField],
  ['server-side, with the class in the beta annotation', ['--server-side'], inAnnotation],
])('after a move, the edited manifest applies %s', async (_, flags, naming) => {
  const apply = async (namespace: string, className: string, labels: object) => {
    const { spec, ...more } = naming(className);
    const metadata = { namespace, name: 'data', labels, ...more };
    const file = join(cluster.folder, `${namespace}.json`);
    await writeFile(
      file,
      JSON.stringify({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec }),
    );
    await cluster.kubectl('apply', '-f', file, ...flags);
  };
  const { ref, run, now } = await stage((namespace) =>
    apply(namespace, 'local', { version: '1', dropped: 'soon' }),
  );
  expect(await run('--to-class=fast', '--yes')).toEqual(result(0, /is now on volume/));
  await apply(ref.namespace, 'fast', { version: '2' });
  const { claim, volume } = await now();
  expect([claim.metadata.labels, volume.spec!.storageClassName]).toEqual([{ version: '2' }, 'fast']);
});
