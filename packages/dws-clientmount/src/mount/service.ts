import { defineService, view } from '@stowage/reconcile';
import { ClientMount } from '../api.ts';
import { announcer } from './announcer.ts';
import { flags } from './flags.ts';
import { mounter } from './mounter.ts';
import { sweeper } from './sweeper.ts';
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
  controllers({ nodeName, finalizer, allowOption: allowedOptions = [], checkInterval }) {
    const here = view(ClientMount, { namespaces: nodeName === undefined ? undefined : [nodeName] });
    const options = {
      nodeName,
      finalizer,
      allowedOptions,
      checkIntervalMs: checkInterval * 1000,
      host: () => host,
    };
    return [mounter(here, options), sweeper(here, options), announcer(here, options.host)];
  },
});
