import { defineCommand, PersistentVolume, PersistentVolumeClaim, UsageError } from '@stowage/reconcile';
import { namespaceFlag, templateFlag } from '../flags.ts';
import { driveFlags } from '../moves/flags.ts';
import { runWith } from '../run.ts';
import { SUBJECT, subjectOf } from '../selection/subject.ts';
import { undoMany } from './many.ts';
import { undoOne } from './one.ts';

export const undo = defineCommand({
  description: 'return a claim to the volume that a move took it from; the newer volume is retained',
  args: { claim: SUBJECT.description },
  completes: { claim: SUBJECT.completes },
  examples: {
    'Go back to the data as it was before the last move': 'data -n shop --evict',
    'The same for each replica': 'sts/db -n shop --evict',
  },
  flags: {
    namespace: namespaceFlag,
    toVolume: {
      description: 'the retained volume to go back to (default: the one that the claim last came from)',
      placeholder: 'name',
      default: undefined as string | undefined,
      parse: (text) => text.trim().replace(/^(pv|persistentvolumes?)\//i, ''),
      completes: PersistentVolume,
    },
    template: templateFlag,
    ...driveFlags,
  },
  run({ claim, toVolume, template, ...values }, context) {
    const subject = subjectOf(claim, template);
    const isClaim = subject.kind === PersistentVolumeClaim;
    if (toVolume === '' || (toVolume && !isClaim))
      throw new UsageError('--to-volume takes the name of a volume, for one claim');
    return runWith(context, values, (run, connection) => {
      const namespace = values.namespace ?? connection.namespace;
      return isClaim
        ? undoOne({ ...run, claim: { namespace, name: subject.name } }, toVolume)
        : undoMany(run, { ...subject, namespace, template });
    });
  },
});
