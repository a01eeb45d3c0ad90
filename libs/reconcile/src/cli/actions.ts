import { setFlagsFromString } from 'node:v8';
import { stringify } from 'yaml';
import { crdFor } from '../kinds/crd.ts';
import type { Kind } from '../kinds/kind.ts';
import type { Ref } from '../kinds/object.ts';
import { dryRun } from '../manager/dry-run.ts';
import { createLog } from '../manager/logger.ts';
import { startManager } from '../manager/manager.ts';
import type { Operator } from '../manager/options.ts';
import { rbacFor } from '../manager/rbac.ts';
import { OFF, type CommonValues } from './common-flags.ts';
import { onInterrupt, print } from './process.ts';

/** Left alone, V8 lets garbage grow to several times the live heap, which a pod's memory limit would have to allow for. */
const SMALL_HEAP = ['--semi-space-growth-factor=1', '--heap-growing-percent=20'];

/** Runs until SIGTERM or SIGINT. */
export async function run(operator: Operator, values: CommonValues): Promise<void> {
  for (const flag of SMALL_HEAP) setFlagsFromString(flag);
  const { kubeconfig, context, concurrency, logLevel, logFormat } = values;
  // A dry run prints each outcome itself.
  const log = createLog({ level: logLevel ?? (values.dryRun ? 'error' : 'info'), format: logFormat });
  const options = { ...operator, kubeconfig, context, concurrency, log };
  if (values.dryRun) {
    if (!(await dryRun(options, print))) process.exitCode = 1;
    return;
  }

  const unlessOff = (address: string): string | undefined => (address === OFF ? undefined : address);
  const manager = await startManager({
    ...options,
    metricsAddress: unlessOff(values.metricsBindAddress),
    probeAddress: unlessOff(values.healthProbeBindAddress),
  });
  onInterrupt((signal) => {
    log.info('Stopping', { signal });
    manager.stop().catch(() => undefined);
  });
  await manager.done;
}

export function printCrds(kinds: readonly Kind[]): void {
  printManifests(kinds.map(crdFor));
}

export function printRbac(operator: Operator, serviceAccount: Required<Ref> | undefined): void {
  const election = operator.leaderElection;
  const namespace = election?.namespace ?? serviceAccount?.namespace;
  printManifests(
    rbacFor({ ...operator, leaderElection: election && { ...election, namespace } }, serviceAccount),
  );
}

function printManifests(manifests: readonly object[]): void {
  // Kubernetes reads YAML 1.1, where a bare `y` or `on` is a boolean.
  const options = { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;
  for (const manifest of manifests) process.stdout.write(`---\n${stringify(manifest, options)}`);
}
