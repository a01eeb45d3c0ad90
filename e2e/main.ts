import { Command, Option } from 'commander';
import { CLUSTERS, onRealCluster } from '../tools/src/cluster/choose.ts';
import { exitAfter, interruption, runAttached } from '../tools/src/process.ts';
import { installJupyterHub } from './jupyterhub/install.ts';

const PARTS = ['pods', 'lvm', 'jupyterhub'] as const;

const command = new Command('npm run e2e --')
  .description(
    'Tests the images and charts on a new cluster that runs real pods, and LVM in an emulated machine',
  )
  .addOption(
    new Option('--cluster <type>', 'default: kind if a container engine runs, else node').choices(CLUSTERS),
  )
  .addOption(
    new Option('--only <part>', 'default: pods and lvm at once, or pods if jest is given arguments').choices(
      PARTS,
    ),
  )
  .argument('[jest...]', 'passed on to jest')
  .allowUnknownOption()
  .parse();

const { cluster, only = command.args.length > 0 ? 'pods' : undefined } = command.opts<{
  cluster?: (typeof CLUSTERS)[number];
  only?: (typeof PARTS)[number];
}>();
const signal = interruption();

function jest(project: string): string[] {
  const flags = ['--runInBand', '--verbose', '--testSequencer=./e2e/order.js', '--selectProjects', project];
  return ['npm', 'run', '--silent', 'jest', '--', ...command.args, ...flags];
}

await exitAfter(async () => {
  if (only === 'jupyterhub') {
    if (cluster === 'kind')
      throw new Error("JupyterHub's pods borrow this machine's programs, which kind's cannot");
    Object.assign(process.env, await installJupyterHub());
    return onRealCluster(jest('jupyterhub'), { only: 'node', signal });
  }
  // Settled, so that a failure of one does not end this process before the other has cleaned up.
  const parts = await Promise.allSettled([
    only === 'lvm' ? 0 : onRealCluster(jest('pods'), { only: cluster, signal }),
    only === 'pods' ? 0 : runAttached(jest('lvm'), { signal }),
  ]);
  const statuses = parts.map((part) => {
    if (part.status === 'rejected') throw part.reason;
    return part.value;
  });
  return Math.max(...statuses);
});
