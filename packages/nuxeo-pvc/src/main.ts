import { copierFlags, copierFrom, DEFAULT_MAX_RETAINED_VOLUMES } from '@stowage/claims';
import { defineService, main, type Flag } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { Nuxeo } from './api.ts';
import { controllersFor } from './controller.ts';

const maxRetainedVolumes: Flag<number> = {
  description: 'how many volumes Recreate and Migrate may leave behind for one namespace',
  placeholder: 'count',
  default: DEFAULT_MAX_RETAINED_VOLUMES,
  parse: (text) => {
    if (!/^\d{1,6}$/.test(text.trim())) throw new RangeError('Expected a whole number from 0 to 999999.');
    return Number(text);
  },
};

const copyLive: Flag<boolean> = {
  description:
    "copy ahead while a claim's pods run; it takes the right to create pods in the claims' namespaces",
  default: false,
};

await main({
  name: 'stowage-nuxeo-pvc',
  version: packageJson.version,
  crds: [Nuxeo],
  service: defineService({
    description: 'Keeps the claims that Nuxeo resources ask for',
    flags: { ...copierFlags, copyLive, maxRetainedVolumes },
    controllers: (flags) =>
      controllersFor(
        flags.copyNamespace === undefined
          ? undefined
          : { ...copierFrom(flags, flags.copyNamespace), live: flags.copyLive },
        flags.maxRetainedVolumes,
      ),
  }),
});
