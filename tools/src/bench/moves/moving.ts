import { onRealCluster } from '../../cluster/choose.ts';
import { interruption, script } from '../../process.ts';
import type { Settings } from '../figures.ts';

/** A writer's longest gap while its claim is moved, and the time of the whole move. It needs the private cluster. */
export async function moving(settings: Settings): Promise<void> {
  const command = script('tools/src/bench/moves/with-pods.ts', JSON.stringify(settings));
  const status = await onRealCluster(command, { only: 'node', signal: interruption() });
  if (status !== 0) throw new Error(`The benchmark ended with status ${status}`);
}
