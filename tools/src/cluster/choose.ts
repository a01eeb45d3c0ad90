import { ensurePrograms } from '@stowage/testing';
import { HELM_3, HELM_4 } from '../toolsets.ts';
import { onKind, runningEngine } from './kind.ts';
import { nodeObstacle, onPrivateNode } from './node/host.ts';
import { KUBECTL } from './real-cluster.ts';

export const CLUSTERS = ['kind', 'node'] as const;

/**
 * Runs a command that finds, with `realCluster`, a new cluster that runs real pods and holds the controllers' images:
 * kind where a container engine runs, else a kubelet in private namespaces. Resolves to the command's exit status.
 */
export async function onRealCluster(
  command: readonly string[],
  { only, signal }: { only?: (typeof CLUSTERS)[number]; signal: AbortSignal },
): Promise<number> {
  const engine = only === 'node' ? undefined : await runningEngine();
  const obstacle = only === 'kind' ? 'it was not asked for' : nodeObstacle();
  if (!engine && obstacle) {
    const kind = only === 'node' ? 'it was not asked for' : 'it needs Docker or Podman, running';
    throw new Error(`No cluster can run pods here. Not kind: ${kind}. Not a private kubelet: ${obstacle}.`);
  }
  for (const toolset of [KUBECTL, HELM_3, HELM_4]) await ensurePrograms<string>(toolset);
  return engine ? onKind(engine, command, signal) : onPrivateNode(command, signal);
}
