import { Command } from 'commander';
import { onRealCluster } from '../cluster/choose.ts';
import { exitAfter, interruption, script } from '../process.ts';
import { localDemo } from './local.ts';

const { once = false, node = false } = new Command('npm start --')
  .description("Starts a throwaway cluster with the five controllers, and tells each one's story")
  .option('--once', 'end after the stories, with status 1 if one did not come true')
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
