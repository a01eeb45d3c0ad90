import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { field, isJsonObject, type JsonObject } from '../kinds/json.ts';
import { messageOf } from './errors.ts';

export type Section = JsonObject;

export interface KubeconfigFile {
  path: string;
  currentContext: string | undefined;
  context: Map<string, Section>;
  cluster: Map<string, Section>;
  user: Map<string, Section>;
}

const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

export function readKubeconfig(path: string): KubeconfigFile {
  try {
    const config = parse(decode(readFileSync(path)));
    const current = field(config, 'current-context') as string | number | null | undefined;
    const sections = (name: string): Map<string, Section> => sectionsOf(config, name, dirname(path));
    return {
      path,
      currentContext: current?.toString(),
      context: sections('context'),
      cluster: sections('cluster'),
      user: sections('user'),
    };
  } catch (cause) {
    throw new Error(`Cannot read the kubeconfig ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** PowerShell's `>` writes UTF-16, which kubectl accepts. */
function decode(bytes: Buffer): string {
  const mark = bytes.subarray(0, 2).toString('hex');
  return new TextDecoder({ fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? 'utf-8').decode(bytes);
}

function parse(text: string): unknown {
  const [document] = parseAllDocuments(text.replace(/\r\n?/g, '\n'), { merge: true, prettyErrors: false });
  const error = document?.errors[0];
  // The line's number only: its text may hold a credential.
  if (error) throw new Error(`${error.message} (line ${text.slice(0, error.pos[0]).split('\n').length})`);
  return document?.toJS();
}

function sectionsOf(config: unknown, name: string, folder: string): Map<string, Section> {
  const entries = field(config, `${name}s`) ?? [];
  if (!Array.isArray(entries)) throw new Error(`"${name}s" is not a list`);
  return new Map(
    entries.map((entry) => [String(field(entry, 'name')), anchored(field(entry, name), folder)]),
  );
}

/** Paths in a kubeconfig are relative to its own folder. */
function anchored(section: unknown, folder: string): Section {
  const copy = isJsonObject(section) ? { ...section } : {};
  for (const name of PATH_FIELDS) {
    const path = copy[name];
    if (typeof path === 'string' && path) copy[name] = resolve(folder, path);
  }
  const command = field(copy['exec'], 'command');
  if (typeof command === 'string' && command.includes('/')) {
    copy['exec'] = { ...(copy['exec'] as Section), command: resolve(folder, command) };
  }
  return copy;
}
