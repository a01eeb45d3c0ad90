import { execute } from '@stowage/testing';
import { PLUGIN } from '../workspace.ts';
import { Results, type Settings } from './figures.ts';
import { park } from './returning.ts';
import { onCluster } from './stage.ts';

/** `kubectl stowage homes list` over parked homes, from the process's start until its end. */
export async function listing({ runs, sizes }: Settings): Promise<void> {
  const results = new Results();
  for (const size of sizes) {
    await onCluster(['userdata-volumes'], { controllerManager: false }, async (cluster) => {
      await park(cluster, size);
      const seconds = async (...flags: string[]): Promise<number> => {
        const args = [PLUGIN, 'homes', 'list', `--kubeconfig=${cluster.kubeconfig}`];
        const began = performance.now();
        const output = await execute(process.execPath, [...args, ...flags]);
        const ended = performance.now();
        if (output.match(/\buser-\d+/g)?.length !== size) throw new Error('The list lacks homes');
        return (ended - began) / 1000;
      };
      for (let run = 0; run < runs; run++)
        results.add(`${size} homes`, {
          'Table (s)': await seconds(),
          'Filtered and sorted (s)': await seconds('--idle-for=1d', '--sort-by=last-used'),
          'JSON (s)': await seconds('--output=json'),
        });
    });
  }
  results.print();
}
