import { indexBy } from '@stowage/reconcile';
import { UserVolumeRequest } from './api.ts';
import type { Asker } from './facts.ts';
import { keyFor } from './marks.ts';

export const requestsByOwner = indexBy(UserVolumeRequest, ({ spec }) => keyFor(spec));

export function askerOf(request: UserVolumeRequest): Asker {
  const { metadata, spec, status } = request;
  return {
    kind: UserVolumeRequest,
    object: request,
    claim: { namespace: metadata.namespace, name: spec.claimName ?? metadata.name },
    size: spec.size?.toString(),
    claimUID: status?.claimUID,
  };
}
