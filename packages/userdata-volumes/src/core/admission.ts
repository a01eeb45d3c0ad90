import { builtin, view, type KubeObject } from '@stowage/reconcile';
import type { Platform } from './platform.ts';

const PolicyBinding = builtin<KubeObject>(
  'admissionregistration.k8s.io/v1',
  'ValidatingAdmissionPolicyBinding',
  'validatingadmissionpolicybindings',
  'Cluster',
);
const PolicyBindings = view(PolicyBinding, { metadataOnly: true });

/** The platform, with the askers marked that are not younger than this binding: they could name any user. */
export function checkedBy(name: string | undefined, platform: Platform): Platform {
  if (!name) return platform;
  return {
    ...platform,
    watches: [...platform.watches, PolicyBindings],
    async demandOf(owner, reader) {
      const demand = await platform.demandOf(owner, reader);
      const askers = demand.askers.map((asker) => {
        const since = reader.cache.get(PolicyBindings, { name })?.metadata.creationTimestamp;
        const checked = since !== undefined && asker.object.metadata.creationTimestamp > since;
        return checked ? asker : { ...asker, uncheckedBy: name };
      });
      return { ...demand, askers };
    },
  };
}
