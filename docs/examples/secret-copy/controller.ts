import {
  defineController,
  isTerminating,
  matchesLabels,
  Namespace,
  outcomeOfError,
  ready,
  Secret,
  waiting,
} from 'stowage/reconcile';
import { SecretCopy } from './api.ts';

export const secretCopies = defineController({
  for: SecretCopy,
  owns: [Secret],
  watches: [Namespace],
  async reconcile({ spec: { source, namespaceSelector } }, { cache, children }) {
    const wanted = cache
      .list(Namespace)
      .filter((namespace) => matchesLabels(namespace, namespaceSelector) && !isTerminating(namespace))
      .filter(({ metadata }) => metadata.name !== source.namespace)
      .map(({ metadata }) => ({ metadata: { namespace: metadata.name, name: source.name } }));
    await children.prune(Secret, wanted);

    // Without a source the copies stay as they are, since pods may still need them.
    const secret = cache.get(Secret, source);
    if (!secret) return waiting('NoSource', `Secret ${source.namespace}/${source.name} does not exist`);

    const namespaces: string[] = [];
    let outcome = ready();
    for (const { metadata } of wanted) {
      try {
        await children.apply(Secret, { metadata, type: secret.type, data: secret.data }, { replace: true });
        namespaces.push(metadata.namespace);
      } catch (error) {
        // A stranger's Secret in one namespace must not hold up the others, nor cancel their retry.
        if (outcome.state !== 'failed') outcome = outcomeOfError(error);
      }
    }
    return { ...outcome, status: { namespaces } };
  },
});
