// No container engine runs where these tests do, so stand-ins play docker and kind, and a local control plane the cluster.
import { afterAll, expect, test } from '@jest/globals';
import { StorageClass } from '@stowage/reconcile';
import { ensurePrograms, startCluster } from '@stowage/testing';
import { KUBECTL } from '../src/cluster/real-cluster.ts';
import { HELM_3, HELM_4 } from '../src/toolsets.ts';
import { standIns } from './stand-ins.ts';

const cluster = await startCluster({ controllerManager: false });
afterAll(() => cluster.stop());
for (const toolset of [KUBECTL, HELM_3, HELM_4]) await ensurePrograms<string>(toolset);

const verbs = (calls: string[]) => calls.map((call) => call.split(' ', 2).join(' '));

test('on kind, the suite gets the images, a class and a kubeconfig of its own, and the cluster goes even after a failure', async () => {
  const { run, calls } = standIns(cluster.folder, {
    docker: '',
    kind: `[ "$1" != create ] || /bin/cp ${cluster.kubeconfig} "$KUBECONFIG"`,
    npm: '[ -f "$STOWAGE_KUBECONFIG" ] && exit 7',
  });
  expect(await run('e2e/main.ts', ['--only=pods'], { KUBECONFIG: '/the/users/own' })).toEqual({
    code: 7,
    stderr: '',
  });
  const perImage = ['docker build', 'docker save', 'kind load'];
  expect(verbs(calls())).toEqual([
    'docker info',
    'kind create',
    // The six controllers, the mounter, and the stand-in for the CSI plugin.
    ...Array(8).fill(perImage).flat(),
    'npm run',
    'kind delete',
  ]);
  expect(await cluster.api.get(StorageClass, { name: 'local' })).toBeDefined();
});

test('with no way to run pods, the suite fails and says why', async () => {
  const { code, stderr } = await standIns(cluster.folder, { docker: 'exit 1' }).run('e2e/main.ts', []);
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /^No cluster can run pods here. Not kind: it needs Docker or Podman, running. Not a private kubelet: it needs /,
  );
});

test('a failure in the emulated machine fails the suite', async () => {
  const { run, calls } = standIns(cluster.folder, { npm: 'exit 5' });
  expect((await run('e2e/main.ts', ['--only=lvm'])).code).toBe(5);
  expect(calls()).toEqual([expect.stringMatching(/--selectProjects lvm$/)]);
});

test('the images command loads the chosen images into kind', async () => {
  const { run, calls } = standIns(cluster.folder, { podman: '', kind: '' });
  expect((await run('tools/src/images/main.ts', ['nuxeo-pvc', '--kind', 'dev'])).code).toBe(0);
  expect(verbs(calls())).toEqual(['podman build', 'podman push', 'kind load']);
  expect(calls().at(-1)).toMatch(/^kind load image-archive \S+nuxeo-pvc.tar --name=dev$/);
});
