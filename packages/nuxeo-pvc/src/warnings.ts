import { claimPolicyOf } from '@stowage/claims';
import type { Notice } from '@stowage/reconcile';
import type { Nuxeo } from './api.ts';
import { entriesOf } from './entries.ts';

/** The access modes of an existing claim. */
type ModesOf = (claimName: string) => string[] | undefined;

/** What does not keep the claims from being made, but that the Nuxeo's author should know. */
export function warningsFor(nuxeo: Nuxeo, modesOf: ModesOf): Notice[] {
  const warnings = (reason: string, messages: string[]): Notice[] =>
    messages.map((message) => ({ type: 'Warning', reason, message }));
  return [
    ...warnings('UnknownPolicy', claimPolicyOf(nuxeo).problems),
    ...warnings('RepeatedStorageType', repeatedTypes(nuxeo)),
    ...warnings('SharedClaim', singleNodeClaims(nuxeo, modesOf)),
  ];
}

function repeatedTypes({ spec }: Nuxeo): string[] {
  return spec.nodeSets.flatMap(({ storage = [] }, i) => {
    const types = storage.map(({ storageType }) => storageType);
    return [...new Set(types.filter((type, j) => types.indexOf(type) < j))].map(
      (type) => `spec.nodeSets[${i}].storage has more than one ${type} entry, but a pod can mount only one`,
    );
  });
}

function singleNodeClaims(nuxeo: Nuxeo, modesOf: ModesOf): string[] {
  const pods = new Map<string, number>();
  for (const [i, entries] of entriesOf(nuxeo).entries()) {
    const replicas = nuxeo.spec.nodeSets[i]?.replicas ?? 1;
    for (const name of new Set(entries.flatMap(({ claim }) => claim?.name ?? [])))
      pods.set(name, (pods.get(name) ?? 0) + replicas);
  }
  return [...pods]
    .filter(([name, count]) => count > 1 && modesOf(name)?.every((mode) => !mode.endsWith('Many')))
    .map(
      ([name, count]) =>
        `${count} pods share claim ${name}, which is not ReadWriteMany, so they cannot run on different nodes`,
    );
}
