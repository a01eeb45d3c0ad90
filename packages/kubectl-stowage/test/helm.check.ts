import { afterAll, expect, test } from '@jest/globals';
import { ensurePrograms, execute } from '@stowage/testing';
import { HELM_3, HELM_4 } from '@stowage/tools';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { result, startMoves } from './moves.ts';

const { cluster, stage, addClass } = await startMoves();
afterAll(() => cluster.stop());
await addClass('fast');

const chart = join(cluster.folder, 'shop');
await mkdir(join(chart, 'templates'), { recursive: true });
await writeFile(join(chart, 'Chart.yaml'), '{ apiVersion: v2, name: shop, version: 1.0.0 }');
await writeFile(
  join(chart, 'templates/claim.yaml'),
  `apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data, labels: { revision: '{{ .Release.Revision }}' } }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } }, storageClassName: '{{ .Values.class }}' }`,
);

test.each([HELM_3, HELM_4])('after a move, $name upgrades the release to the new class', async (version) => {
  const { helm } = await ensurePrograms(version);
  const deploy = (verb: string, namespace: string, className: string) =>
    execute(helm, [
      verb,
      'shop',
      chart,
      '-n',
      namespace,
      `--set=class=${className}`,
      `--kubeconfig=${cluster.kubeconfig}`,
    ]);
  const { ref, run, now } = await stage((namespace) => deploy('install', namespace, 'local'));
  expect(await run('--to-class=fast', '--yes')).toEqual(result(0, /is now on volume/));
  await deploy('upgrade', ref.namespace, 'fast');
  expect((await now()).claim).toMatchObject({
    metadata: { labels: { revision: '2' } },
    spec: { storageClassName: 'fast' },
  });
});
