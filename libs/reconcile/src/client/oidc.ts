// The `auth-provider` oidc, whose tokens are stored in the kubeconfig.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { ClusterOptions } from './cluster-options.ts';
import { findEndpoint } from './kubeconfig.ts';

/** As long as kubectl's, or it would see no need to renew. */
const MARGIN_MS = 10_000;

/** A refresh token may work only once. So kubectl renews it, and stores the next for itself and for us. */
export async function idTokenFor(options: ClusterOptions): Promise<string> {
  const stored = validToken(options);
  if (stored) return stored;
  const flags = (['kubeconfig', 'context', 'cluster', 'user', 'server'] as const).flatMap((name) =>
    options[name] ? `--${name}=${options[name]}` : [],
  );
  const kubectl = spawn('kubectl', [...flags, 'get', '--raw=/version'], {
    stdio: ['ignore', 'ignore', 'inherit'],
    timeout: 60_000,
  });
  const renewed = await once(kubectl, 'close').then(
    () => validToken(options),
    () => undefined,
  );
  if (!renewed)
    throw new Error("The kubeconfig's id-token has expired, and no kubectl on PATH has renewed it");
  return renewed;
}

function validToken(options: ClusterOptions): string | undefined {
  const token = findEndpoint(options).user['auth-provider']?.config?.['id-token'];
  const claims = Buffer.from(token?.split('.')[1] ?? '', 'base64url').toString();
  const { exp = 0 } = JSON.parse(claims || '{}') as { exp?: number };
  return exp * 1000 > Date.now() + MARGIN_MS ? token : undefined;
}
