import { writeFile } from 'node:fs/promises';

export interface Login {
  server: string;
  token: string;
  certificateAuthority?: string;
}

export async function writeKubeconfig(
  path: string,
  { server, token, certificateAuthority }: Login,
): Promise<string> {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'stowage',
    contexts: [{ name: 'stowage', context: { cluster: 'stowage', user: 'stowage', namespace: 'default' } }],
    clusters: [{ name: 'stowage', cluster: { server, 'certificate-authority': certificateAuthority } }],
    users: [{ name: 'stowage', user: { token } }],
  };
  await writeFile(path, JSON.stringify(config, null, 2), { mode: 0o600 });
  return path;
}
