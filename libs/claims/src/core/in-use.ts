import { keyOf, Pod, someOf, type Context, type PersistentVolumeClaim } from '@stowage/reconcile';
import { asClaimUser, mountOf, usersByClaim, type ClaimUser } from './users.ts';

/**
 * The pods that use a claim, as `pod a, pod b`, or `undefined` if there are none. The cache is asked first, which
 * wakes the reconcile when they go. Only the server can say that there are none.
 */
export async function podsUsing(
  { api, cache }: Pick<Context, 'api' | 'cache'>,
  claim: PersistentVolumeClaim,
  counts: (pod: ClaimUser) => boolean = () => true,
): Promise<string | undefined> {
  const uses = (pod: ClaimUser): boolean => mountOf(pod, claim) !== undefined && counts(pod);
  let pods = cache.find(usersByClaim, keyOf(claim.metadata)).filter(uses);
  if (pods.length === 0)
    pods = (await api.list(Pod, { namespace: claim.metadata.namespace })).map(asClaimUser).filter(uses);
  return pods.length > 0 ? namesOf(pods) : undefined;
}

export function namesOf(pods: readonly ClaimUser[]): string {
  return someOf(
    pods.map(
      ({ metadata, finished }) => `pod ${metadata.name}${finished ? ' (finished, so delete it)' : ''}`,
    ),
  );
}
