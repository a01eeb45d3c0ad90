import {
  abandonedClaims,
  claimMoves,
  claimPolicyOf,
  claimsNeeds,
  outcomeOfClaims,
  reconcileClaims,
  type ClaimReport,
  type ClaimsRequest,
  type Copier,
} from '@stowage/claims';
import {
  defineController,
  PersistentVolumeClaim,
  stalled,
  type Controller,
  type Notice,
} from '@stowage/reconcile';
import { Nuxeo } from './api.ts';
import { entriesOf, whyTooMany } from './entries.ts';
import { warningsFor } from './warnings.ts';

/** Without a copier they move nothing, and need no rights to. */
export function controllersFor(copier?: Copier, maxRetainedVolumes?: number): Controller[] {
  const moves = copier ? [claimMoves(Nuxeo, { copier, maxRetainedVolumes, requestFor })] : [];
  return [nuxeos({ copier, maxRetainedVolumes }), abandonedClaims(Nuxeo), ...moves];
}

function nuxeos(settings: Pick<ClaimsRequest, 'copier' | 'maxRetainedVolumes'>): Controller {
  return defineController({
    for: Nuxeo,
    ...claimsNeeds,

    async reconcile(nuxeo, context) {
      const excess = whyTooMany(nuxeo);
      if (excess)
        return stalled('TooManyEntries', excess, { status: { claims: undefined, warnings: undefined } });
      const claims = await reconcileClaims(context, { ...requestFor(nuxeo), ...settings });
      const { namespace } = nuxeo.metadata;
      const notices = warningsFor(
        nuxeo,
        (name) => context.cache.get(PersistentVolumeClaim, { namespace, name })?.spec?.accessModes,
      );
      for (const notice of [...notices, ...boundNotices(nuxeo, claims)]) context.event(Nuxeo, nuxeo, notice);
      const warnings = notices.length > 0 ? notices.map(({ message }) => message) : undefined;
      return outcomeOfClaims(claims, { status: { claims, warnings } });
    },

    // Only a deletion needs the Nuxeo's last word. It never waits for pods.
    finalizer: {
      name: 'stowage.dev/delete-claims',
      when: (nuxeo) => claimPolicyOf(nuxeo).policy.unwantedClaims === 'Delete',
      async cleanup(object, context) {
        // Without a readable spec there is no telling which claims are only mounted, so all are retained.
        const request = Nuxeo.is(object)
          ? requestFor(object)
          : { owner: { kind: Nuxeo, object }, wanted: [] };
        return outcomeOfClaims(await reconcileClaims(context, request));
      },
    },
  });
}

function requestFor(nuxeo: Nuxeo): ClaimsRequest {
  const entries = entriesOf(nuxeo).flat();
  return {
    owner: { kind: Nuxeo, object: nuxeo },
    wanted: entries.flatMap(({ type, claim }) => (type === 'wanted' || type === 'invalid' ? claim : [])),
    keep: entries.flatMap(({ type, claim }) => (type === 'mounted' ? claim.name : [])),
    policy: claimPolicyOf(nuxeo).policy,
  };
}

/** On a CRD with no room for our status, the last Event would otherwise say for ever that a claim is waiting. */
function boundNotices({ status }: Nuxeo, claims: readonly ClaimReport[]): Notice[] {
  if (status?.observedGeneration !== undefined) return [];
  return claims
    .filter(({ state }) => state === 'Bound')
    .map(({ name = '', capacity = '', volumeName = '' }) => ({
      type: 'Normal',
      reason: 'Bound',
      message: `Claim ${name} has ${capacity} on volume ${volumeName}`,
    }));
}
