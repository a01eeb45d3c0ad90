import { defineService, main, objectRef, type Flag, type Ref } from '@stowage/reconcile';
import packageJson from '../package.json' with { type: 'json' };
import { crds } from './api.ts';
import { commands } from './commands/index.ts';
import { controllers } from './controllers.ts';

const policyFlag = (requesters: string): Flag<string | undefined> => ({
  description: `serve only ${requesters} that were created under this ValidatingAdmissionPolicyBinding`,
  placeholder: 'name',
  default: undefined,
});

const service = defineService({
  description: 'Gives each user one volume, which follows them across namespaces',
  flags: {
    kvdi: {
      description: "serve kvdi's VDIClusters and Sessions, which takes access to ConfigMaps",
      default: true,
    },
    kvdiManaged: {
      description:
        "also serve VDIClusters that have only a userdataSpec; kvdi's own volume step must not run",
      default: false,
    },
    kvdiClusters: {
      description:
        'the only VDIClusters to serve, separated by commas, so that no other ConfigMap than their maps is needed',
      placeholder: 'appNamespace/name,...',
      default: undefined as Required<Ref>[] | undefined,
      defaultText: 'all',
      parse: (list, previous = []) => [
        ...previous,
        ...list
          .split(/[\s,]+/)
          .filter(Boolean)
          .map(objectRef),
      ],
    },
    requestsPolicy: policyFlag('requests'),
    sessionsPolicy: policyFlag('Sessions'),
  },
  // A namespace that is not watched could hide a volume's holder.
  without: ['namespace'],
  controllers,
});

await main({
  name: 'stowage-userdata-volumes',
  version: packageJson.version,
  crds,
  service,
  commands,
});
