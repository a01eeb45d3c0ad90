import { Command } from 'commander';
import { onRealCluster } from '../cluster/choose.ts';
import { exitAfter, interruption, script } from '../process.ts';
import { localDemo } from './local.ts';

const { once = false, node = false } = new Command('npm start --')
  .description("Starts a throwaway cluster with the controllers, and runs each one's demo")
  .option('--once', 'end after the demos, with status 1 if one failed')
  .option('--node', 'install the umbrella chart on a cluster that runs real pods')
  .parse()
  .opts<{ once?: boolean; node?: boolean }>();

await exitAfter(async () => {
  const signal = interruption();
  // Kubernetes' servers are published for Linux only. Elsewhere, kind runs them.
  const status =
    node || process.platform !== 'linux'
      ? await onRealCluster(script('tools/src/demo/with-pods.ts', ...(once ? ['--once'] : [])), { signal })
      : await localDemo(once, signal);
  // Ctrl-C is how a demo that stays up is meant to end.
  return signal.aborted && !once ? 0 : status;
});
