import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Event, PersistentVolume, Pod } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { HELM_4 } from '../tools/src/toolsets.ts';
import { api, cluster, errorsLoggedIn, isPrivateCluster, kubectl, restrictedNamespace } from './support.ts';
import { PATIENCE, workloadsIn } from './workloads.ts';

const [home, namespace] = ['autogrow', 'filling'];
const helm = await cluster.helm(HELM_4);
const { addClaim, claim, startPod } = workloadsIn(namespace);
const setLimit = (size: string) =>
  kubectl('annotate', '--overwrite', 'namespace', namespace, `stowage.dev/grow-limit=${size}`);
const sizes = async () => {
  const { spec, status } = await claim('data');
  return [spec!.resources!.requests!['storage'], status!.capacity!['storage']];
};

async function metrics() {
  const [pod] = await api.list(Pod, { namespace: home });
  return kubectl('get', `--raw=/api/v1/namespaces/${home}/pods/${pod!.metadata.name}:8080/proxy/metrics`);
}

beforeAll(async () => {
  await restrictedNamespace(home);
  await kubectl('create', 'namespace', namespace);
  await setLimit('800Mi');
  await addClaim('data', 'local', '300Mi');
  await helm('dependency', 'build', 'charts/claim-autogrow');
  const values = ['--set=usage.interval=1s', '--set=usage.kubelet.insecureTls=true'];
  await helm('install', home, 'charts/claim-autogrow', '-n', home, ...values);
});

afterAll(async () => {
  const name = (await claim('data'))?.spec?.volumeName ?? '';
  await helm('uninstall', home, '-n', home, '--ignore-not-found');
  await kubectl('delete', 'namespace', home, namespace, '--wait=false');
  await eventually(async () => (await api.get(PersistentVolume, { name })) === undefined, PATIENCE);
});

// On kind a volume is a plain folder, which has no size and no figures.
(isPrivateCluster ? test : test.skip)(
  'a steady writer that would fill the volume three times over never runs out, and the claim stops at its limit',
  async () => {
    const { sh } = await startPod('writer', { claimName: 'data' });
    await eventually(async () => expect(await metrics()).toContain('state="Enough"'), PATIENCE);
    const freeMiB = Number((await sh('df -Pm /data')).split('\n')[1]!.split(/ +/)[3]);
    expect(freeMiB).toBeLessThan(300);

    // At most 12 MiB a second. The first failed write ends the script, and so the test.
    const files = Math.ceil((3 * freeMiB) / 12);
    await sh(`for i in $(seq ${files}); do sleep 1 & dd if=/dev/zero of=/data/$i bs=1M count=12; wait; done`);
    expect(Number.parseInt(await sh('du -sm /data'))).toBeGreaterThanOrEqual(3 * freeMiB);
    await eventually(async () => expect(await metrics()).toContain('state="LimitReached"'), PATIENCE);
    expect(await sizes()).toEqual(['800Mi', '800Mi']);

    await setLimit('1Gi');
    await eventually(async () => expect(await sizes()).toEqual(['1Gi', '1Gi']), PATIENCE);
    await eventually(async () => {
      const events = await api.list(Event, { namespace, fields: { reason: 'Growing' } });
      expect(events.map(({ note }) => note).sort()).toEqual([
        expect.stringMatching(/from 300Mi to 800Mi, since its bytes would run out/),
        expect.stringMatching(/from 800Mi to 1Gi/),
      ]);
    });
    expect(await errorsLoggedIn(home)).toEqual([]);
  },
);
