import {
  defineCommand,
  keyOf,
  Namespace,
  namespaceName,
  objectRef,
  PersistentVolume,
  printable,
  retryOnConflict,
  UsageError,
  type CommandContext,
  type Ref,
} from '@stowage/reconcile';
import { UserVolumePool } from '../api.ts';
import { adoptVolume } from '../core/adoption.ts';
import type { Owner } from '../core/keys.ts';
import { adoptAll } from './adopt-all.ts';
import { performAdoption, planAdoption } from './adoptable.ts';
import { changeFlags, outputFlag, textFlag, type ChangeFlags } from './flags.ts';
import { checkOwner, checkPool, describe, liveSight, OWNER_ARGUMENTS, survey } from './survey.ts';

export const adopt = defineCommand({
  description: "make existing volumes users' homes, with the files that are on them",
  args: { pool: OWNER_ARGUMENTS.pool },
  optionalArgs: { user: OWNER_ARGUMENTS.user },
  completes: { pool: UserVolumePool },
  examples: {
    "Make a claim's volume a user's home": 'homes student-7 --claim jupyterhub/claim-student-7',
    "Take over a hub's claims":
      'homes --all -n jupyterhub --user-from-annotation hub.jupyter.org/username --skip-annotation hub.jupyter.org/servername',
  },
  flags: {
    claim: {
      description: 'the claim whose volume it is',
      placeholder: 'namespace/name',
      default: undefined as Ref | undefined,
      parse: objectRef,
    },
    volume: {
      ...textFlag('in place of --claim, a volume that no claim holds', 'name'),
      completes: PersistentVolume,
    },
    all: {
      description: "in place of USER, each of a namespace's claims that names its user",
      default: false,
    },
    namespace: {
      ...textFlag("with --all, the namespace of the claims (default: the context's)", 'name'),
      short: 'n',
      parse: namespaceName,
      completes: Namespace,
    },
    userFromAnnotation: textFlag("with --all, the annotation that holds a claim's user", 'key'),
    skipAnnotation: textFlag('with --all, leave the claims that have this annotation', 'key'),
    ...changeFlags,
    output: outputFlag('with --all, table or json'),
  },
  run({ pool, user, claim, volume, all, namespace, userFromAnnotation, skipAnnotation, ...flags }, context) {
    if (all) {
      checkPool(pool);
      if ((user ?? claim ?? volume) !== undefined)
        throw new UsageError('--all takes no USER, --claim or --volume');
      if (!userFromAnnotation) throw new UsageError('Missing --user-from-annotation');
      return adoptAll(
        { pool, namespace, userKey: userFromAnnotation, skipKey: skipAnnotation },
        flags,
        context,
      );
    }
    if (user === undefined) throw new UsageError('Missing USER or --all');
    if ((userFromAnnotation ?? skipAnnotation) !== undefined || flags.output === 'json')
      throw new UsageError('--user-from-annotation, --skip-annotation and --output need --all');
    checkOwner({ pool, user });
    if (!claim === !volume) throw new UsageError('Pass either --claim or --volume');
    return adoptOne({ pool, user }, claim ?? volume ?? '', flags, context);
  },
});

async function adoptOne(
  owner: Owner,
  source: Ref | string,
  { yes, dryRun }: ChangeFlags,
  { connect, confirm, print }: CommandContext,
): Promise<void> {
  const connection = await connect();
  const { api } = connection;
  let sight = liveSight(api, await survey(connection));
  const plan = await planAdoption(owner, source, sight);
  const { name } = plan.adoption.volume.metadata;
  const claim = typeof source === 'string' ? undefined : keyOf(source);
  if (claim) {
    const users = plan.users.join(', ') || 'no pod';
    print(printable(`Claim ${claim} is used by ${users}. It is deleted once the user asks for another.`));
  }
  if (dryRun) {
    await adoptVolume(api.dryRun, owner, plan.adoption);
    print(printable(`Volume ${name} would be the home of ${describe(owner)}.`));
    return;
  }
  if (!yes) {
    await confirm(`Give volume ${name}, and all its files, to ${describe(owner)}?`);
    sight = liveSight(api, await survey(connection));
  }
  const line = await retryOnConflict(async () => {
    const now = await planAdoption(owner, source, sight);
    if (now.adoption.volume.metadata.name !== name) throw new Error(`Volume ${name} has just lost its claim`);
    return performAdoption(api, now);
  });
  print(printable(`${line}.`));
}
