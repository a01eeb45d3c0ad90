// The least operator that keeps claims.
import {
  abandonedClaims,
  claimMoves,
  claimPolicyOf,
  ClaimReport,
  claimsNeeds,
  outcomeOfClaims,
  reconcileClaims,
  type Copier,
  type WantedClaim,
} from '@stowage/claims';
import { conditionsStatus, defineController, defineKind, Type, type ObjectOf } from '@stowage/reconcile';

const Entry = Type.Unsafe<WantedClaim>(Type.Object({}, { 'x-kubernetes-preserve-unknown-fields': true }));

export const App = defineKind({
  group: 'example.org',
  version: 'v1',
  kind: 'App',
  plural: 'apps',
  scope: 'Namespaced',
  schema: Type.Object({
    spec: Type.Object({ claims: Type.Array(Entry) }),
    status: conditionsStatus({ claims: Type.Optional(Type.Array(ClaimReport)) }),
  }),
});

export const FINALIZER = 'example.org/delete-claims';

const requestFor = (app: ObjectOf<typeof App>) => ({
  owner: { kind: App, object: app },
  wanted: app.spec.claims.map((entry, i) => ({ ...entry, field: `spec.claims[${i}]` })),
  policy: claimPolicyOf(app).policy,
});

export function controllersFor(copier?: Copier, maxRetainedVolumes?: number) {
  const reconcile = async (app, context) => {
    const claims = await reconcileClaims(context, { ...requestFor(app), copier, maxRetainedVolumes });
    return outcomeOfClaims(claims, { status: { claims } });
  };
  const when = (app) => claimPolicyOf(app).policy.unwantedClaims === 'Delete';
  return [
    defineController({
      for: App,
      ...claimsNeeds,
      reconcile,
      finalizer: { name: FINALIZER, when, cleanup: reconcile },
    }),
    abandonedClaims(App),
    ...(copier ? [claimMoves(App, { copier, maxRetainedVolumes, requestFor })] : []),
  ];
}

export const operator = () => ({ name: 'apps', controllers: controllersFor({ namespace: 'default' }) });

/** An entry for the claim `data`. */
export const data = (storage = '1Gi', spec = {}, metadata = {}) => ({
  name: 'data',
  ...metadata,
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } }, ...spec },
});

export const logs = (storage = '1Gi') => data(storage, {}, { name: 'logs' });
