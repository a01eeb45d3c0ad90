import type { Mount, State } from '../src/api.ts';

export const mount = (changes: Partial<Mount> = {}): Mount => ({
  mountPath: '/mnt/job',
  type: 'lustre',
  targetType: 'directory',
  options: '',
  setPermissions: false,
  device: { type: 'lustre', lustre: { fileSystemName: 'scratch', mgsAddresses: '192.0.2.10@tcp' } },
  ...changes,
});

export const clientMount = (namespace: string, name: string, mounts = [mount()]) => ({
  metadata: { namespace, name },
  spec: { node: namespace, desiredState: 'mounted' as State, mounts },
});

export const readyIn = (state: State, entries = 1) => ({
  allReady: true,
  mounts: Array.from({ length: entries }, () => ({ state, ready: true })),
});
