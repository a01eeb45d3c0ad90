// Compiled against the installed package. Were a type `any`, its expected error would not come, and tsc would fail.
import { bytesOf, growClaim, usersByClaim } from 'stowage/claims';
import {
  conditionOf,
  conditionsStatus,
  defineController,
  defineKind,
  Deployment,
  PersistentVolumeClaim,
  ready,
  Type,
  type Api,
  type Cache,
} from 'stowage/reconcile';
import type { Cluster, Scenario } from 'stowage/testing';
import { Sandbox } from '../../../docs/guide/src/api.ts';

export async function misuse(api: Api, cache: Cache, cluster: Cluster, claim: PersistentVolumeClaim) {
  const metadata = { name: 'trial' };
  // @ts-expect-error A kind's type follows from its schema.
  await api.create(Sandbox, { metadata, spec: { snapshotName: 1, minSize: '1Gi' } });
  // @ts-expect-error A built-in kind has the client's model.
  await api.create(PersistentVolumeClaim, { metadata, spec: { accessModes: 'ReadWriteOnce' } });
  // @ts-expect-error Bytes are a bigint.
  const bytes: number | undefined = bytesOf('1Gi');

  // These must compile.
  const status = conditionsStatus({ names: Type.Optional(Type.Array(Type.String())) });
  const Listing = defineKind({ ...Sandbox, version: 'v1', schema: Type.Object({ status }) });
  const listed = defineController({ for: Listing, reconcile: () => ready({ status: { names: [] } }) });
  const available = conditionOf(await api.get(Deployment, metadata), 'Available');

  // The rest are types that one library takes from another.
  // @ts-expect-error That is no Api.
  await growClaim(cache, claim, '2Gi');
  // @ts-expect-error A claim's user is a projection, without a spec.
  const specs = cache.find(usersByClaim, 'default/trial').map((user) => user.spec);
  // @ts-expect-error A Ref has a name.
  await cluster.api.get(Sandbox, {});
  // @ts-expect-error A kind's name is no kind.
  const observe: Scenario['observe'] = ['Sandbox'];
  return { bytes, specs, observe, listed, available };
}
