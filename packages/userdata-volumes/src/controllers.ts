import { UsageError, type Controller, type Ref } from '@stowage/reconcile';
import { checkedBy } from './core/admission.ts';
import { homes } from './core/controller.ts';
import { mapController } from './kvdi/map-controller.ts';
import { VolumeMaps } from './kvdi/map.ts';
import { kvdi } from './kvdi/platform.ts';
import { pools } from './pools/controller.ts';
import { expiry } from './request-expiry.ts';
import { requests } from './requests.ts';

export interface Options {
  kvdi: boolean;
  kvdiManaged: boolean;
  kvdiClusters?: Required<Ref>[];
  requestsPolicy?: string;
  sessionsPolicy?: string;
}

export function controllers(options: Options): Controller[] {
  const own = checkedBy(options.requestsPolicy, requests);
  if (!options.kvdi) {
    if (options.kvdiManaged) throw new UsageError('--kvdi-managed contradicts --kvdi=false');
    return [homes([own]), pools(), expiry];
  }
  const served = { managed: options.kvdiManaged, maps: new VolumeMaps(options.kvdiClusters) };
  return [
    homes([own, checkedBy(options.sessionsPolicy, kvdi(served))]),
    pools(),
    expiry,
    mapController(served),
  ];
}
