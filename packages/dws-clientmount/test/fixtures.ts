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

/** An entry for the volume GROUP/NAME. */
export const volume = (type: 'xfs' | 'gfs2' | 'none', name: string, changes: Partial<Mount> = {}) => {
  const [volumeGroup, logicalVolume] = name.split('/');
  const raw = type === 'none' ? ({ targetType: 'file', options: 'bind' } as const) : {};
  const device = { type: 'lvm', lvm: { deviceType: 'nvme', volumeGroup, logicalVolume } } as const;
  return mount({ type, device, ...raw, ...changes });
};

export const lustre = (mgsAddresses: string, fileSystemName = 'scratch'): Partial<Mount> => ({
  device: { type: 'lustre', lustre: { mgsAddresses, fileSystemName } },
});

export const OWNED = { setPermissions: true, userID: 1000, groupID: 3000000000 };

export const NNF_LABELS = {
  'nnf.cray.hpe.com/target_owner_uid': 'a1-b2',
  'nnf.cray.hpe.com/target_directive_index': '0',
};

/** A device as NNF sends it for an allocation, with no names. */
export const reference = (data?: number): Partial<Mount> => ({
  device: { type: 'reference', deviceReference: { objectReference: {}, data } },
});
