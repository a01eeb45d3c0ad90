import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { field, isJsonObject, type JsonObject } from '../kinds/json.ts';
import { messageOf } from './errors.ts';
import { documentsIn } from './yaml-file.ts';

type Texts<Name extends string> = Partial<Record<Name, string>>;

/** How a server's certificate is checked. */
export interface Trust extends Texts<
  'certificate-authority' | 'certificate-authority-data' | 'tls-server-name'
> {
  'insecure-skip-tls-verify'?: boolean;
}

export interface Cluster extends Trust, Texts<'server' | 'proxy-url'> {
  'disable-compression'?: boolean;
  extensions?: { name: string; extension: unknown }[];
}

/** A credential plugin. */
export interface Exec extends Texts<'apiVersion' | 'command' | 'installHint' | 'interactiveMode'> {
  args?: string[];
  env?: { name: string; value: string }[];
  provideClusterInfo?: boolean;
}

export interface User extends Texts<
  | 'token'
  | 'tokenFile'
  | 'username'
  | 'password'
  | 'as'
  | 'as-uid'
  | `client-${'certificate' | 'key'}${'' | '-data'}`
> {
  'as-groups'?: string[];
  'as-user-extra'?: Record<string, string[]>;
  'auth-provider'?: { name: string; config?: Texts<string> };
  exec?: Exec;
}

export interface KubeconfigFile {
  path: string;
  currentContext: string | undefined;
  context: Map<string, Texts<'cluster' | 'user'> & { namespace?: string | number }>;
  cluster: Map<string, Cluster>;
  user: Map<string, User>;
}

/** Go reads an empty value as none, and tools that write kubeconfigs count on that. */
export function stated<T extends object>(fields: T): T {
  const isEmpty = (value: unknown): boolean =>
    !value || (typeof value === 'object' && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value))) as T;
}

const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

export function readKubeconfig(path: string): KubeconfigFile {
  try {
    const [config] = documentsIn(readFileSync(path));
    const current = field(config, 'current-context') as string | number | null | undefined;
    const sections = (name: string): Map<string, JsonObject> => sectionsOf(config, name, dirname(path));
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

function sectionsOf(config: unknown, name: string, folder: string): Map<string, JsonObject> {
  const entries = field(config, `${name}s`) ?? [];
  if (!Array.isArray(entries)) throw new Error(`"${name}s" is not a list`);
  return new Map(
    entries.map((entry) => [String(field(entry, 'name')), anchored(field(entry, name), folder)]),
  );
}

/** Paths in a kubeconfig are relative to its own folder. */
function anchored(section: unknown, folder: string): JsonObject {
  const copy = stated(isJsonObject(section) ? section : {});
  // kubectl's YAML is 1.1, where these words are false too.
  if (/^(n|no|off|false)$/i.test(String(copy['insecure-skip-tls-verify'])))
    delete copy['insecure-skip-tls-verify'];
  for (const name of PATH_FIELDS) {
    const path = copy[name];
    if (typeof path === 'string' && path) copy[name] = resolve(folder, path);
  }
  if (isJsonObject(copy['exec'])) {
    const { command = '', ...exec } = stated(copy['exec']) as Exec;
    copy['exec'] = { ...exec, command: command.includes('/') ? resolve(folder, command) : command };
  }
  return copy;
}
