import { defineCommand, timestamp, UsageError, type CommandContext } from '@stowage/reconcile';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { UserVolumePool } from '../api.ts';
import { isClosed } from '../core/closing.ts';
import { recordedVolumes, type Home } from '../core/home.ts';
import { keyFor, ownerAt } from '../core/keys.ts';
import { changeMany, type Task } from './batch.ts';
import { changeOne, type Planner } from './change.ts';
import { planClosure, planErasure, planOpening } from './erase.ts';
import { changeFlags, outputFlag, periodFlag, textFlag, timeoutFlag } from './flags.ts';
import { isIdleFor } from './rows.ts';
import { checkOwner, checkPool, homeAt, keysIn, OWNER_ARGUMENTS, type Sight } from './survey.ts';

export const purge = defineCommand({
  description:
    "delete departed users' volumes and their files, now or later, or forget a volume that is lost",
  args: { pool: OWNER_ARGUMENTS.pool },
  optionalArgs: { user: OWNER_ARGUMENTS.user },
  completes: { pool: UserVolumePool },
  examples: {
    "Erase a departed user's home": 'homes student-7',
    "Close a class's homes now, and erase them in a month": 'homes --users-from class.txt --after 30d',
    'Call that off for one of them': 'homes student-7 --abort',
    'See which homes have not been used for a year': 'homes --idle-for 365d --dry-run',
  },
  flags: {
    usersFrom: textFlag('in place of USER, a file with a name on each line, or - for standard input', 'file'),
    idleFor: periodFlag('only the homes that no pod has had for this long, such as 365d'),
    after: periodFlag('close the homes now, and have the controller erase them after this long, such as 30d'),
    abort: { description: "open closed homes again (default: all of the pool's)", default: false },
    ...changeFlags,
    output: outputFlag('table or json'),
    timeout: timeoutFlag('the storage to delete a volume'),
  },
  async run({ pool, user, usersFrom, idleFor, after, abort, timeout, ...flags }, context) {
    checkPool(pool);
    if (user !== undefined) checkOwner({ pool, user });
    if (user !== undefined && usersFrom !== undefined)
      throw new UsageError('Pass either USER or --users-from');
    if (abort && after !== undefined) throw new UsageError('--abort and --after exclude each other');
    if ((user ?? usersFrom ?? idleFor) === undefined && !abort)
      throw new UsageError('Missing USER, --users-from or --idle-for');

    const { question, change } = mannerOf({ abort, after, timeout }, context);
    const isIdle = (home: Home): boolean => idleFor === undefined || isIdleFor(home, idleFor);
    const taskFor = (name: string): Task => ({
      user: name,
      async plan(sight) {
        const home = await homeAt(keyFor({ pool, user: name }), sight.reader);
        return isIdle(home) ? change(home, sight) : 'The home is not known to have been idle for that long';
      },
    });
    if (user !== undefined && flags.output !== 'json')
      return changeOne({ pool, user }, taskFor(user).plan, flags, context);

    const named = user === undefined ? await usersIn(usersFrom) : [user];
    const isChosen = (home: Home): boolean =>
      isIdle(home) && (!abort || recordedVolumes(home).some(isClosed));
    const tasksIn = async (sight: Sight): Promise<Task[]> =>
      (named ?? (await usersWhose(isChosen, pool, sight))).map(taskFor);
    return changeMany({ pool, tasksIn, question }, flags, context);
  },
});

interface Manner {
  question: (homes: string) => string;
  change: (home: Home, sight: Sight) => ReturnType<Planner>;
}

function mannerOf(
  { abort, after, timeout }: { abort: boolean; after: number | undefined; timeout: number },
  { signal }: CommandContext,
): Manner {
  if (abort)
    return {
      question: (homes) => `Open ${homes} again?`,
      change: (home, sight) => Promise.resolve(planOpening(home, sight)),
    };
  if (after === undefined)
    return {
      question: (homes) => `Delete ${homes}, and all the files?`,
      change: (home, sight) => planErasure(home, sight, { signal, timeout }),
    };
  const time = timestamp(new Date(Date.now() + after * 1000));
  return {
    question: (homes) => `Close ${homes}, and delete all the files after ${time}?`,
    change: (home, sight) => planClosure(home, sight, time),
  };
}

async function usersWhose(
  isChosen: (home: Home) => boolean,
  pool: string,
  { reader }: Sight,
): Promise<string[]> {
  const users: string[] = [];
  for (const key of keysIn(reader.cache, pool))
    if (isChosen(await homeAt(key, reader))) users.push(ownerAt(key).user);
  return users;
}

/** No name is trimmed: with a space less, it could be another user's. */
async function usersIn(file: string | undefined): Promise<string[] | undefined> {
  if (file === undefined) return undefined;
  const bytes = await (file === '-' ? buffer(process.stdin) : readFile(file));
  const lines = new TextDecoder('utf-8', { fatal: true }).decode(bytes).split(/[\r\n]+/);
  return [...new Set(lines.filter((line) => line.trim() !== ''))];
}
