// How a command changes many homes: one plan, one question, and a line for each. A refusal stops no other.
import { messageOf, printable, printableJson, table, type CommandContext } from '@stowage/reconcile';
import { DRY_RUN, performAsConfirmed, type Change, type Planner } from './change.ts';
import type { ChangeFlags, Format } from './flags.ts';
import { checkPoolExists, listedSight, recentSights, survey, type Sight } from './survey.ts';

const AT_ONCE = 16;

export interface Task {
  user: string | undefined;
  claim?: string;
  plan: Planner;
}

export interface Batch {
  pool: string;
  /** Also takes the context's namespace. */
  tasksIn: (sight: Sight, namespace: string) => Promise<Task[]> | Task[];
  /** Takes the number of homes, as in `3 homes`. */
  question: (homes: string) => string;
}

interface Entry extends Task {
  result: 'Planned' | 'Done' | 'Skipped' | 'Refused' | 'Failed';
  message: string;
  change?: Change;
}

export async function changeMany(
  { pool, tasksIn, question }: Batch,
  { yes, dryRun, output }: ChangeFlags & { output: Format },
  context: CommandContext,
): Promise<void> {
  const { connect, confirm, print, say, signal } = context;
  const tell = (line: string): void => {
    (output === 'json' ? say : print)(printable(line));
  };
  const connection = await connect();
  const cache = await survey(connection);
  await checkPoolExists(pool, cache);
  const listed = listedSight(connection.api, cache);
  const entries: Entry[] = [];
  for (const task of await tasksIn(listed, connection.namespace))
    entries.push(await planned(task, listed, signal));
  linesOf(entries).forEach(tell);

  const due = entries.filter(({ change }) => change);
  if (due.length > 0 && !dryRun) {
    if (!yes) await confirm(question(homesText(due.length)));
    const look = recentSights(connection);
    const work = async (): Promise<void> => {
      for (let entry; (entry = due.shift());)
        (await performed(pool, entry, await look(), signal)).forEach(tell);
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  }

  tell(summaryOf(entries));
  if (dryRun) tell(`${DRY_RUN}.`);
  if (output === 'json') print(printableJson(entries.map(jsonOf)));
  const left = entries.filter(({ result }) => result === 'Refused' || result === 'Failed').length;
  if (left > 0) throw new Error(`${left} of ${entries.length} ${left === 1 ? 'is' : 'are'} not as asked`);
}

export function homesText(count: number): string {
  return `${count} ${count === 1 ? 'home' : 'homes'}`;
}

async function planned(task: Task, sight: Sight, signal: AbortSignal): Promise<Entry> {
  try {
    const change = await task.plan(sight);
    return typeof change === 'string'
      ? { ...task, result: 'Skipped', message: change }
      : { ...task, result: 'Planned', message: change.action, change };
  } catch (error) {
    signal.throwIfAborted();
    return { ...task, result: 'Refused', message: messageOf(error) };
  }
}

/** Notes the result in the entry, and resolves to the lines that tell it. */
async function performed(pool: string, entry: Entry, sight: Sight, signal: AbortSignal): Promise<string[]> {
  const { user = '', plan, change } = entry;
  if (!change) return [];
  try {
    const done = await performAsConfirmed({ pool, user }, change, plan, sight);
    const lines = typeof done === 'string' ? [`${user}: ${done}`] : done;
    Object.assign(entry, {
      result: typeof done === 'string' ? 'Skipped' : 'Done',
      message: lines.join('. '),
    });
    return lines.map((line) => `${line}.`);
  } catch (error) {
    signal.throwIfAborted();
    Object.assign(entry, { result: 'Failed', message: messageOf(error) });
    return [`${user}: Failed: ${entry.message}.`];
  }
}

function linesOf(entries: Entry[]): string[] {
  if (entries.length === 0) return [];
  const rows = entries.map(({ claim = '', user = '<none>', result, message }) => [
    claim,
    user,
    result === 'Planned' ? message : `${result}: ${message}`,
  ]);
  const first = entries.some(({ claim }) => claim) ? 0 : 1;
  return table([['CLAIM', 'USER', 'PLAN'], ...rows].map((cells) => cells.slice(first)));
}

function summaryOf(entries: Entry[]): string {
  const counts = ['Planned', 'Done', 'Skipped', 'Refused', 'Failed'].flatMap((kind) => {
    const { length } = entries.filter(({ result }) => result === kind);
    return length > 0 ? `${length} ${kind.toLowerCase()}` : [];
  });
  return `${counts.join(', ') || 'There is nothing to do'}.`;
}

function jsonOf({ user, claim, change, result, message }: Entry): object {
  return { user: user ?? null, claim, volumeName: change?.volume?.metadata.name ?? null, result, message };
}
