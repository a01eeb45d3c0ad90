import type { IncomingMessage } from 'node:http';

/** A request that passed the proxy, in RBAC's words. */
export interface SeenRequest {
  verb: 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';
  /** The plural, such as `configmaps`; `''` for discovery. */
  resource: string;
  namespace: string | undefined;
  name: string | undefined;
  subresource: string | undefined;
  query: URLSearchParams;
  /** It asks to store something: it is no read, dry run or access review. */
  isWrite: boolean;
  /** The status of the server's reply, once there is one. */
  code?: number;
}

const WRITES = { POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' } as const;
const PATH = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?$/;

export function parseRequest({ method = '', url = '' }: IncomingMessage, payload: Buffer): SeenRequest {
  const { pathname, searchParams: query } = new URL(url, 'http://proxy');
  const [, namespace, resource = '', named, subresource] = PATH.exec(pathname) ?? [];
  const write = method in WRITES ? WRITES[method as keyof typeof WRITES] : undefined;
  const body = bodyOf(payload);
  const read = query.has('watch') ? 'watch' : named === undefined && resource ? 'list' : 'get';
  return {
    verb: write ?? read,
    ...{ resource, namespace, subresource, query },
    name: named === undefined ? body.metadata?.name : decodeURIComponent(named),
    isWrite: write !== undefined && !query.has('dryRun') && !body.dryRun && !resource.endsWith('reviews'),
  };
}

/** `patch backups/status demo/nightly`. */
export function describeRequest({ verb, resource, subresource, namespace, name }: SeenRequest): string {
  const joined = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('/');
  return `${verb} ${joined(resource, subresource)} ${joined(namespace, name)}`.trim();
}

function bodyOf(payload: Buffer): { metadata?: { name?: string }; dryRun?: unknown } {
  try {
    return JSON.parse(payload.toString()) as object;
  } catch {
    return {};
  }
}
