import { lastClaimOf } from '@stowage/claims';
import { defineCommand, objectRef, PersistentVolume, UsageError, type Ref } from '@stowage/reconcile';
import { commonFlags, timeoutFlag } from '../flags.ts';
import { runWith } from '../run.ts';
import { volumeNameOf } from '../selection/subject.ts';
import { restoreAs, type RestoreFlags } from './restore-as.ts';

export const restore = defineCommand<RestoreFlags & { as: Required<Ref> | undefined }, 'volume'>({
  description: 'bind a Released volume to a claim again',
  args: { volume: 'the PersistentVolume' },
  completes: { volume: PersistentVolume },
  examples: {
    'Bring back a claim that was deleted by mistake': 'pvc-3f9c1a52',
    'Look at the data under another name': 'pvc-3f9c1a52 --as shop/old-data',
  },
  flags: {
    as: {
      description: 'the claim to create (default: the one that it had)',
      placeholder: 'namespace/claim',
      default: undefined,
      parse: objectRef,
    },
    timeout: timeoutFlag('how long to wait for Kubernetes to bind the claim', '1m'),
    ...commonFlags,
  },
  run: ({ volume: text, as, ...values }, context) =>
    runWith(context, values, async (run) => {
      const name = volumeNameOf(text);
      const volumes = await run.api.list(PersistentVolume);
      const volume = volumes.find(({ metadata }) => metadata.name === name);
      if (!volume) throw new Error(`There is no volume ${name}`);
      const target = as ?? lastClaimOf(volume);
      if (!target)
        throw new UsageError(`Volume ${name} has had no claim. Name one with --as NAMESPACE/CLAIM`);
      return restoreAs(run, target, volume, volumes);
    }),
});
