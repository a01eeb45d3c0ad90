// A platform may crash between making a request and giving it an owner. Nothing else would ever delete that request.
import { can, defineKeyedController, indexBy, keyOf, ready } from '@stowage/reconcile';
import { UserVolumeRequest } from './api.ts';

const expiring = indexBy(UserVolumeRequest, ({ metadata, spec }) =>
  spec.ttlSecondsUnlessOwned === undefined || metadata.ownerReferences?.length ? undefined : keyOf(metadata),
);

export const expiry = defineKeyedController({
  name: 'uservolumerequest-expiry',
  keys: [expiring],
  access: [can(UserVolumeRequest, ['delete'])],
  async reconcile(key, { cache, api, log }) {
    const [request] = cache.find(expiring, key);
    const ttl = request?.spec.ttlSecondsUnlessOwned;
    if (!request || ttl === undefined) return ready();
    const afterMs = Date.parse(request.metadata.creationTimestamp) + ttl * 1000 - Date.now();
    if (afterMs > 0) return ready({ afterMs });
    // If it has got an owner that the cache has yet to see, this meets a conflict.
    await api.delete(UserVolumeRequest, request);
    log.info('Deleted a request that got no owner in time');
    return ready();
  },
});
