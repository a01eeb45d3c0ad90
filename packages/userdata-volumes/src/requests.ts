// Our own way to ask: a UserVolumePool states the rules, and a UserVolumeRequest asks.
import { can, essentialsOf, indexBy, stalled, view, waiting, type Outcome } from '@stowage/reconcile';
import { UserVolumePool, UserVolumeRequest } from './api.ts';
import type { Requester } from './core/facts.ts';
import { keyFor } from './core/keys.ts';
import type { Platform } from './core/platform.ts';
import { poolProblem } from './core/pool.ts';
import { refsOf } from './core/reader.ts';

const requestsByOwner = indexBy(UserVolumeRequest, ({ spec }) => keyFor(spec));

// Without the status, whose counts would otherwise wake every user of the pool.
const PoolRules = view(UserVolumePool, {
  project: (pool): UserVolumePool => ({ metadata: essentialsOf(pool), spec: pool.spec }),
});

export const requests: Platform = {
  // No object's name has a colon, which leaves such names to other platforms.
  hasPool: (name) => !name.includes(':'),
  requestersByOwner: requestsByOwner,
  watches: [PoolRules],
  access: [can(UserVolumeRequest, ['patch']), can(UserVolumeRequest, ['patch'], { subresource: 'status' })],

  async demandOf(owner, reader) {
    const key = keyFor(owner);
    const pool = await reader.get(PoolRules, { name: owner.pool });
    const found = await reader.all(UserVolumeRequest, refsOf(reader.cache.find(requestsByOwner, key)));
    return {
      pool: pool && {
        ...pool.spec,
        namespacesField: `spec.namespaceSelector of UserVolumePool ${owner.pool}`,
      },
      refusal: refusalBy(owner.pool, pool),
      // A namesake for another user may have taken a request's place.
      requesters: found.filter(({ spec }) => keyFor(spec) === key).map(requesterOf),
    };
  },

  async tell({ object }, answer, status, { report }) {
    await report(UserVolumeRequest, object as UserVolumeRequest, { ...answer, status });
  },
};

function refusalBy(name: string, pool: UserVolumePool | undefined): Outcome<never> | undefined {
  if (!pool) return waiting('PoolNotFound', `UserVolumePool ${name} does not exist`);
  const problem = poolProblem(pool.spec);
  return problem ? stalled('InvalidPool', `UserVolumePool ${name}: ${problem}`) : undefined;
}

function requesterOf(request: UserVolumeRequest): Requester {
  const { metadata, spec, status } = request;
  return {
    kind: UserVolumeRequest,
    object: request,
    claim: { namespace: metadata.namespace, name: spec.claimName ?? metadata.name },
    size: spec.size?.toString(),
    claimUID: status?.claimUID,
  };
}
