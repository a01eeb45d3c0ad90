import { Command, Option } from 'commander';
import { CLUSTERS, onRealCluster } from '../tools/src/cluster/choose.ts';
import { exitAfter, interruption } from '../tools/src/process.ts';

const command = new Command('npm run e2e --')
  .description('Tests the images and charts on a new cluster that runs real pods')
  .addOption(
    new Option('--cluster <type>', 'default: kind if a container engine runs, else node').choices(CLUSTERS),
  )
  .argument('[jest...]', 'passed on to jest')
  .allowUnknownOption()
  .parse();

const jest = [
  'npm',
  'run',
  '--silent',
  'jest',
  '--',
  ...command.args,
  '--runInBand',
  '--verbose',
  '--testSequencer=./e2e/order.js',
  '--selectProjects',
  'e2e',
];
const only = command.opts<{ cluster?: (typeof CLUSTERS)[number] }>().cluster;
await exitAfter(() => onRealCluster(jest, { only, signal: interruption() }));
