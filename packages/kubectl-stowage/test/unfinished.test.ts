import { afterAll, describe, expect, test } from '@jest/globals';
import { finishCopy, halfCopied, replay } from '@stowage/claims/test/kubelet.ts';
import { Job, Namespace, PersistentVolume, PersistentVolumeClaim, Pod } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { createHash } from 'node:crypto';
import { CLAIM_SPEC, result, startMoves } from './moves.ts';

const { cluster, stage, edit } = await startMoves();
afterAll(() => cluster.stop());
const { api } = cluster;

const MOVE_FINALIZER = 'stowage.dev/migration';

async function expectOnlyTheClaim(namespace: string) {
  await eventually(async () =>
    expect(await api.list(PersistentVolumeClaim, { namespace })).toMatchObject([
      { metadata: { name: 'data', finalizers: ['kubernetes.io/pvc-protection'] } },
    ]),
  );
  expect(await api.list(Job, { namespace })).toEqual([]);
}

test.concurrent('the next run removes what a stalled process creates after the end', async () => {
  const { ref, run, now, interrupted } = await stage();
  const copy = await interrupted();
  expect(await run('--abort')).toEqual(result(0, /back on its old volume/));
  await replay(api, copy);
  await edit(
    PersistentVolumeClaim,
    { metadata: ref },
    { metadata: { finalizers: ['kubernetes.io/pvc-protection', MOVE_FINALIZER] } },
  );

  expect(await run('--abort')).toEqual(result(0, /finalizer off[^]*Deleted pod[^]*Deleted claim/));
  await expectOnlyTheClaim(ref.namespace);
  await now();
});

test.concurrent(
  'it leaves the name locked if the old volume was removed by force, with the journal',
  async () => {
    const { ref, run, interrupted, oldVolume } = await stage();
    await interrupted();
    await cluster.kubectl('delete', 'pv', oldVolume.metadata.name, '--wait=false');
    await edit(PersistentVolume, oldVolume, { metadata: { finalizers: null } });
    expect(await run('--abort')).toEqual(result(1, /no unfinished move/));
    expect((await api.get(PersistentVolumeClaim, ref))!.metadata.finalizers).toEqual([MOVE_FINALIZER]);
    expect(await api.list(Pod, { namespace: ref.namespace })).toHaveLength(2);
  },
);

test.concurrent('the next run ends a move whose copy namespace was deleted', async () => {
  const { ref, run, now, interrupted, oldVolume } = await stage();
  const name = await cluster.namespace();
  await interrupted(`--copy-namespace=${name}`);
  await cluster.kubectl('delete', 'namespace', name, '--wait=false');
  await eventually(async () => !(await api.get(Namespace, { name })));
  expect(await run()).toEqual(result(1, /back on its old volume.*someone deleted namespace/));
  expect((await now()).volume).toMatchObject(oldVolume);
  await expectOnlyTheClaim(ref.namespace);
});

describe('a move that the first release left in mid-copy', () => {
  /** That release's writes, up to its Job. */
  async function leftByFirstRelease() {
    const site = await stage();
    const { ref, old, oldVolume } = site;
    const { namespace } = ref;
    const { uid } = old.metadata;
    const spec = { ...CLAIM_SPEC, volumeMode: 'Filesystem', storageClassName: 'slow' };
    const journal = {
      version: 1,
      phase: 'Copying',
      claim: { ...ref, uid, annotations: {}, spec: old.spec },
      reclaimPolicy: 'Delete',
      target: { spec, reclaimPolicy: 'Delete' },
      copier: { namespace, image: 'copier', deadlineSeconds: 43200, tolerates: [] },
    };
    await edit(PersistentVolume, oldVolume, {
      metadata: {
        labels: {
          'stowage.dev/migrating': createHash('sha256')
            .update(`${namespace}/data`)
            .digest('hex')
            .slice(0, 32),
        },
        annotations: { [MOVE_FINALIZER]: JSON.stringify(journal) },
        finalizers: ['kubernetes.io/pv-protection', MOVE_FINALIZER],
      },
      spec: { persistentVolumeReclaimPolicy: 'Retain' },
    });
    await edit(PersistentVolumeClaim, old, {
      metadata: { finalizers: ['kubernetes.io/pvc-protection', MOVE_FINALIZER] },
    });
    await cluster.kubectl('delete', 'pvc', 'data', '-n', namespace, '--wait=false');

    const metadata = (suffix: string, annotations = {}) => ({
      namespace,
      name: `stowage-move-${uid}${suffix}`,
      labels: { 'stowage.dev/copying': uid },
      annotations: { 'stowage.dev/for-claim': `${namespace}/data`, ...annotations },
    });
    const source = await api.create(PersistentVolumeClaim, { metadata: metadata('-source'), spec: old.spec });
    await edit(PersistentVolume, oldVolume, {
      spec: { claimRef: { name: source.metadata.name, uid: source.metadata.uid } },
    });
    const target = await api.create(PersistentVolumeClaim, { metadata: metadata('-target'), spec });
    await api.create(Job, {
      metadata: metadata('', { 'stowage.dev/fills': target.metadata.uid }),
      spec: {
        template: {
          metadata: { labels: { 'stowage.dev/copying': uid } },
          spec: {
            restartPolicy: 'Never',
            containers: [{ name: 'copy', image: 'copier', command: ['cp', '-aT', '/source', '/target'] }],
            volumes: Object.entries({ source, target }).map(([name, claim]) => ({
              name,
              persistentVolumeClaim: { claimName: claim.metadata.name },
            })),
          },
        },
      },
    });
    return { ...site, copy: await halfCopied(api, old) };
  }

  test.concurrent('is finished', async () => {
    const { ref, old, run, now, copy } = await leftByFirstRelease();
    await finishCopy(api, old);
    expect(await run()).toEqual(result(0, /unfinished move to 1Gi of class slow[^]*is now on volume/));
    expect((await now()).volume).toMatchObject({
      metadata: { name: copy.volume.metadata.name },
      spec: { persistentVolumeReclaimPolicy: 'Delete' },
    });
    await expectOnlyTheClaim(ref.namespace);
  });

  test.concurrent(
    'is aborted, and its new volume retained, since nothing shows that it was empty',
    async () => {
      const { ref, run, now, oldVolume } = await leftByFirstRelease();
      expect(await run('--abort')).toEqual(
        result(0, /The new volume .* is retained[^]*back on its old volume/),
      );
      expect((await now()).volume).toMatchObject({
        ...oldVolume,
        spec: { persistentVolumeReclaimPolicy: 'Delete' },
      });
      await expectOnlyTheClaim(ref.namespace);
    },
  );
});
