// Shell completion, in the protocol by which kubectl asks a plugin: a line for each candidate, and then a directive.
import { Command as Parser } from 'commander';
import type { ClusterOptions } from '../client/cluster-options.ts';
import { clusterOptionsIn, connectAs, type Command, type CommandGroup } from './command.ts';
import { addFlags, spelling, type Completion, type Flag } from './flags.ts';
import { respell } from './respell.ts';

const TIMEOUT_MS = 5000;
const FILES = ':0';
const NO_FILES = ':4';

/** The answer to the words that follow the program's name. The last is the one being typed, and may be empty. */
export async function complete(node: Command | CommandGroup, words: readonly string[]): Promise<string[]> {
  const [before, typed = ''] = [words.slice(0, -1), words.at(-1)];
  if ('commands' in node) {
    const at = before.findIndex((word) => Object.hasOwn(node.commands, word));
    const chosen = node.commands[before[at] ?? ''];
    if (chosen) return complete(chosen, words.toSpliced(at, 1));
    return answer(
      typed,
      Object.entries(node.commands).map(([word, { description }]) => `${word}\t${description}`),
    );
  }

  const flags = { ...node.flags, ...node.connectionFlags };
  const [, joined, start = typed] = /^(-[^=]+)=(.*)$/.exec(typed) ?? [];
  const flag = flagWithValue(flags, joined ?? before.at(-1));
  if (flag && !flag.completes) return [FILES];
  if (!flag && typed.startsWith('-'))
    return answer(
      typed,
      Object.entries(flags).map(([name, { description }]) => `${spelling(name)}\t${description}`),
    );

  const parser = new Parser().exitOverride();
  addFlags(parser, flags);
  const { operands } = parser.parseOptions(respell(flag && !joined ? before.slice(0, -1) : before, parser));
  const completion = (flag ?? node.args[operands.length])?.completes ?? [];
  return answer(start, await candidates(completion, clusterOptionsIn(parser.opts(), node), parser.opts()));
}

function flagWithValue(flags: Command['flags'], word: string | undefined): Flag<unknown> | undefined {
  const [, flag] =
    Object.entries(flags).find(([name, { short = '' }]) => word === spelling(name) || word === `-${short}`) ??
    [];
  return typeof flag?.default === 'boolean' ? undefined : flag;
}

async function candidates(
  completion: Completion,
  cluster: ClusterOptions,
  values: { namespace?: string },
): Promise<readonly string[]> {
  if ('length' in completion) return completion;
  const { api, namespace } = await connectAs('completion', cluster, AbortSignal.timeout(TIMEOUT_MS));
  const lists = Object.entries('kind' in completion ? { '': completion } : completion.prefixed).map(
    async ([prefix, kind]) => {
      const scope = kind.scope === 'Cluster' ? {} : { namespace: values.namespace ?? namespace };
      return (await api.list(kind, scope)).map(({ metadata }) => prefix + metadata.name);
    },
  );
  return (await Promise.all(lists)).flat();
}

function answer(start: string, lines: readonly string[]): string[] {
  return [...lines.filter((line) => line.startsWith(start)), NO_FILES];
}
