import { builtin, view, type KubeObject } from '@stowage/reconcile';
import { UNCHECKED } from './keys.ts';
import type { Platform } from './platform.ts';

const PolicyBinding = builtin<KubeObject>(
  'admissionregistration.k8s.io/v1',
  'ValidatingAdmissionPolicyBinding',
  'validatingadmissionpolicybindings',
  'Cluster',
);
const PolicyBindings = view(PolicyBinding, { metadataOnly: true });

/** The platform, with the requesters marked that are not younger than this binding: they could name any user. */
export function checkedBy(name: string | undefined, platform: Platform): Platform {
  if (!name) return platform;
  return {
    ...platform,
    watches: [...platform.watches, PolicyBindings],
    async demandOf(owner, reader) {
      const demand = await platform.demandOf(owner, reader);
      if (demand.requesters.length === 0) return demand;
      // A refusal lasts, so it must not rest on a cache that has yet to see the binding.
      const binding =
        reader.cache.get(PolicyBindings, { name }) ?? (await reader.get(PolicyBindings, { name }));
      const since = binding?.metadata.creationTimestamp;
      const requesters = demand.requesters.map((requester) => {
        const { creationTimestamp, annotations = {} } = requester.object.metadata;
        const checked = since !== undefined && creationTimestamp > since && !(UNCHECKED in annotations);
        return checked ? requester : { ...requester, uncheckedBy: name };
      });
      return { ...demand, requesters };
    },
  };
}
