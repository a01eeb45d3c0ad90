import { defineCommand, PersistentVolumeClaim, UsageError } from '@stowage/reconcile';
import { scopeOf } from '../flags.ts';
import { runWith } from '../run.ts';
import { SUBJECT, subjectOf } from '../selection/subject.ts';
import { flags, usageProblem } from './flags.ts';
import { migrateMany } from './many.ts';
import { migrateOne } from './one.ts';
import { statusLines } from './status.ts';

export const migrate = defineCommand({
  description: "move claims' data to new volumes, under the same names; the old volumes are retained",
  optionalArgs: { claim: SUBJECT.description },
  completes: { claim: SUBJECT.completes },
  examples: {
    'Move a claim to the class "fast", with seconds of downtime': 'data -n shop --to-class fast --evict',
    'Move a StatefulSet, one replica at a time': 'sts/db -n shop --to-class fast --evict',
    'Retire a class': '--all -A --from-class slow --to-class fast --evict',
    'Empty a node of its local volumes': '--all -A --from-node node-a --evict',
    'See whether a claim could be smaller': 'data -n shop --size 10Gi --dry-run',
    'List the unfinished moves': '--status -A',
    'Take an interrupted move back': 'data -n shop --abort',
  },
  flags,
  async run({ claim, ...values }, context) {
    const problem = usageProblem(values, claim);
    if (problem) throw new UsageError(problem);
    const subject = claim === undefined ? undefined : subjectOf(claim, values.template);
    if (values.status) {
      if (subject && subject.kind !== PersistentVolumeClaim)
        throw new UsageError('--status takes the name of a claim, or none');
      const { api, namespace } = await context.connect();
      const query = {
        namespace: scopeOf(values, namespace),
        name: subject?.name,
        json: values.output === 'json',
      };
      (await statusLines(api, query)).forEach(context.print);
      return;
    }

    await runWith(context, values, (run, { namespace: usual }) => {
      if (!subject) return migrateMany(run, { namespace: scopeOf(values, usual) });
      const namespace = values.namespace ?? usual;
      return subject.kind === PersistentVolumeClaim
        ? migrateOne({ ...run, claim: { namespace, name: subject.name } })
        : migrateMany(run, { namespace, workload: subject });
    });
  },
});
