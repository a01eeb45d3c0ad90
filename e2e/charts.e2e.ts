// The tests build on each other, in order, as the life of one cluster.
import { describe, expect, test } from '@jest/globals';
import { Deployment, Pod } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { EVERY_CONTROLLER } from '../tools/src/cluster/real-cluster.ts';
import { showLiveMove } from '../tools/src/demo/live-move.ts';
import { showReport } from '../tools/src/demo/plugin.ts';
import { HELM_3, HELM_4 } from '../tools/src/toolsets.ts';
import { CONTROLLER_NAMES } from '../tools/src/workspace.ts';
import { killLeaderInMidWork } from './leader.ts';
import { api, cluster, demo, errorsLoggedIn, kubectl, restrictedNamespace, stored } from './support.ts';

const PATIENCE = { withinMs: 180_000 };
const podsIn = (namespace: string) => api.list(Pod, { namespace });

/** An entry for each restart, which tells how the container last ended. */
async function restartsIn(namespace: string) {
  const restarts: string[] = [];
  for (const { metadata, status } of await podsIn(namespace)) {
    const { restartCount = 0, lastState } = status?.containerStatuses?.[0] ?? {};
    if (restartCount === 0) continue;
    const log = await kubectl('logs', '-n', namespace, metadata.name, '--previous', '--tail=10').catch(
      String,
    );
    restarts.push(...Array(restartCount).fill(`${metadata.name} ${JSON.stringify(lastState)}\n${log}`));
  }
  return restarts;
}

async function expectUninstallToKeepEverything(uninstall: () => Promise<unknown>, namespace: string) {
  const before = await stored();
  expect(before).not.toEqual([]);
  await uninstall();
  await eventually(async () => expect(await podsIn(namespace)).toEqual([]), PATIENCE);
  expect(await stored()).toEqual(expect.arrayContaining(before));
}

describe('each chart alone, with Helm 3', () => {
  test.each(CONTROLLER_NAMES)(
    '%s runs its examples as a restricted pod, and uninstalls without loss',
    async (name) => {
      const helm = await cluster.helm(HELM_3);
      const namespace = `alone-${name}`;
      await restrictedNamespace(namespace);
      await helm('dependency', 'build', `charts/${name}`);
      const values = name === 'dws-clientmount' ? ['--set=mode=acknowledge'] : [];
      await helm('install', name, `charts/${name}`, '-n', namespace, '--wait', ...values);

      await demo(name);
      expect([await errorsLoggedIn(namespace), await restartsIn(namespace)]).toEqual([[], []]);
      await expectUninstallToKeepEverything(
        () => helm('uninstall', name, '-n', namespace, '--wait'),
        namespace,
      );
    },
  );
});

describe('the umbrella chart, with Helm 4', () => {
  const namespace = 'stowage';
  const release = [
    'stowage',
    'charts/stowage',
    '-n',
    namespace,
    '--wait',
    ...EVERY_CONTROLLER,
    '--set=dws-clientmount.replicaCount=2',
  ];
  const helm = async (...args: string[]) => (await cluster.helm(HELM_4))(...args);

  test('takes over the CRDs that the single charts left, and all six run their examples together', async () => {
    await restrictedNamespace(namespace);
    await helm('dependency', 'build', 'charts/stowage');
    await helm('install', ...release, '--take-ownership', '--force-conflicts');
    expect(await api.list(Deployment, { namespace })).toHaveLength(6);

    // The demos start afresh. On kind, no kubelet would confirm the end of the pod on the second node.
    await kubectl('delete', 'pod', 'backup', '-n', 'shop', '--force', '--ignore-not-found');
    await kubectl('delete', 'tenant', 'tenant', '--timeout=3m');
    await kubectl(
      'delete',
      'namespace',
      'research',
      'teaching',
      'nuxeo',
      'shop',
      'compute-01',
      'ledger',
      '--timeout=3m',
    );
    // As `npm start -- --node` goes.
    const lines: string[] = [];
    const setting = { kubectl, hasNode: true, print: (line: string) => lines.push(line) };
    await showLiveMove(setting, cluster.kubeconfig);
    for (const name of CONTROLLER_NAMES) await demo(name);
    await showReport(setting, cluster.kubeconfig);
    expect(lines.join('\n')).toMatch(/is now on volume[^]*shop +uploads[^]*Could be freed/);
    expect([await errorsLoggedIn(namespace), await restartsIn(namespace)]).toEqual([[], []]);
  });

  test('when the leader of two replicas is killed in mid-work, another finishes it', async () => {
    await killLeaderInMidWork(namespace);
    expect(await restartsIn(namespace)).toHaveLength(1);
  });

  test('an upgrade replaces every pod and no stored object, and the new pods work', async () => {
    const [before, oldPods] = [await stored(), (await podsIn(namespace)).map(({ metadata }) => metadata.uid)];
    await helm('upgrade', ...release, ...CONTROLLER_NAMES.map((name) => `--set=${name}.logLevel=debug`));
    await eventually(async () => {
      const pods = await podsIn(namespace);
      expect([pods.length, pods.filter(({ metadata }) => oldPods.includes(metadata.uid))]).toEqual([7, []]);
    }, PATIENCE);
    expect(await stored()).toEqual(expect.arrayContaining(before));
    await demo('dws-clientmount');
    await demo('kubevirt-csi-tenant');
    expect(await errorsLoggedIn(namespace)).toEqual([]);
  });

  test('uninstalling deletes no claim, volume or custom resource', async () => {
    await expectUninstallToKeepEverything(
      () => helm('uninstall', 'stowage', '-n', namespace, '--wait'),
      namespace,
    );
  });
});
