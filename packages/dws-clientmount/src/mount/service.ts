import { defineService } from '@stowage/reconcile';
import { mounterControllers } from './controllers.ts';
import { flags } from './flags.ts';
import { openHost, type Host } from './system/host.ts';

/** Opened before any controller runs, and not at all to print permissions. */
let host: Host;

export const mount = defineService({
  description: "make this node's ClientMounts true: mount and unmount, as root",
  flags,
  without: ['namespace', 'leaderElect', 'dryRun'],
  // A hung mount keeps its worker until the command's deadline.
  concurrency: 1024,
  async prepare({ nodeName = '', mountRoot: mountRoots = [], stateDir = '', commandTimeout }) {
    host = await openHost({ nodeName, mountRoots, stateDir, commandTimeoutMs: commandTimeout * 1000 });
  },
  controllers: ({ nodeName, finalizer, allowOption: allowedOptions = [], checkInterval }) =>
    mounterControllers({
      nodeName,
      finalizer,
      allowedOptions,
      checkIntervalMs: checkInterval * 1000,
      host: () => host,
    }),
});
