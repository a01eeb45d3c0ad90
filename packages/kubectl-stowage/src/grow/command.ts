import { sizeFlag } from '@stowage/claims';
import { defineCommand, type Flags } from '@stowage/reconcile';
import { commonFlags, namespaceFlag, templateFlag, timeoutFlag, type CommonFlags } from '../flags.ts';
import { runWith } from '../run.ts';
import { SUBJECT, subjectOf } from '../selection/subject.ts';
import { growAll } from './grow-all.ts';

interface GrowFlags extends CommonFlags {
  namespace: string | undefined;
  size: string | undefined;
  template: string | undefined;
  timeout: number;
}

const flags: Flags<GrowFlags> = {
  namespace: namespaceFlag,
  size: { ...sizeFlag('the least size that each claim is to have'), required: true },
  template: templateFlag,
  timeout: timeoutFlag('how long to wait for the file systems to follow'),
  ...commonFlags,
};

export const grow = defineCommand({
  description: "grow a claim or a workload's claims in place, and a StatefulSet's claim templates with them",
  args: { claim: SUBJECT.description },
  completes: { claim: SUBJECT.completes },
  examples: {
    "Grow each replica's volume, and those of later replicas": 'sts/db -n shop --size 200Gi',
    'Grow one claim': 'data -n shop --size 200Gi',
  },
  flags,
  run({ claim, ...values }, context) {
    const { template, size = '' } = values;
    const subject = subjectOf(claim, template);
    return runWith(context, values, (run, { namespace }) =>
      growAll(run, { ...subject, template, size, namespace: values.namespace ?? namespace }),
    );
  },
});
