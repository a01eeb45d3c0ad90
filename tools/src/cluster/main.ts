import { Command } from 'commander';
import { exitAfter, interruption, script } from '../process.ts';
import { onRealCluster } from './choose.ts';

const { args } = new Command('npm run cluster --')
  .description('Starts a throwaway cluster that runs real pods and holds the images, with nothing installed')
  .argument('[command...]', 'runs with kubectl, helm and $KUBECONFIG, and ends the cluster; default: stay up')
  .passThroughOptions()
  .parse();

await exitAfter(() =>
  onRealCluster(script('tools/src/cluster/by-hand.ts', ...args), { signal: interruption() }),
);
