import { eventually } from '@stowage/testing';
import { Demo, type Setting } from './demo.ts';
import { showPlugin } from './plugin.ts';

/** Moves the volume of a running workload, with the real plugin. */
export async function showLiveMove(setting: Setting, kubeconfig: string): Promise<void> {
  const demo = new Demo('kubectl-stowage', setting);
  const writers = async (): Promise<string[]> =>
    (await setting.kubectl('exec', '-n', 'ledger', 'deploy/counter', '--', 'uniq', '/data/ledger'))
      .trim()
      .split('\n');
  await demo.apply('1-ledger.yaml');
  await demo.read('-n ledger deploy/counter', '{.status.readyReplicas}', '1');

  await showPlugin(setting, kubeconfig, 'migrate deploy/counter -n ledger --size 400Mi --evict --yes');
  await eventually(async () => {
    demo.confirm(
      (await writers()).length === 2,
      "The new pod goes on below the old pod's lines, on the new volume.",
    );
  });
}
