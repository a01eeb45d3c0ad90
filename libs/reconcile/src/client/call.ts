import { apiVersionOf, resourceOf, type Kind } from '../kinds/kind.ts';
import type { Selection } from '../kinds/selector.ts';
import { ApiError } from './errors.ts';
import type { HttpRequest } from './transport.ts';

/** What a request does, in RBAC's words. */
export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

/** A request, as RBAC sees it. */
export interface Target {
  verb: Verb;
  kind: Kind;
  namespace?: string;
  name?: string;
  subresource?: string;
}

export interface Call extends Target, Selection, Omit<HttpRequest, 'method' | 'path'> {
  verb: Exclude<Verb, 'update'>;
}

export const METHODS = {
  get: 'GET',
  list: 'GET',
  watch: 'GET',
  create: 'POST',
  patch: 'PATCH',
  delete: 'DELETE',
} as const;

/** No object has another name: the server decodes these, and would take them for a different path. */
export function isPathSegment(name: string): boolean {
  return !/^\.{0,2}$|[/%]/.test(name);
}

export function versionPath(kind: Kind, version: string): string {
  return `/${kind.group ? 'apis' : 'api'}/${apiVersionOf(kind, version)}`;
}

export function pathOf({ verb, kind, namespace, name, subresource }: Target, version: string): string {
  const namespaced = kind.scope === 'Namespaced';
  if (namespaced && namespace === undefined && verb !== 'list' && verb !== 'watch') {
    throw new ApiError(400, { message: `To ${verb} a ${kind.kind}, name its namespace` });
  }
  const scope = namespaced && namespace !== undefined ? ['namespaces', namespace] : [];
  const segments = [...scope, kind.plural, name, subresource].filter((segment) => segment !== undefined);
  const bad = segments.find((segment) => !isPathSegment(segment));
  if (bad !== undefined) throw new ApiError(400, { message: `${JSON.stringify(bad)} is not a valid name` });
  return [versionPath(kind, version), ...segments.map(encodeURIComponent)].join('/');
}

/** `patch backups.example.org/status`, for messages. */
export function describeTarget({ verb, kind, subresource }: Target): string {
  return `${verb} ${resourceOf(kind)}${subresource ? `/${subresource}` : ''}`;
}
