import type { Gauge } from '@stowage/reconcile';
import type { Host } from './system/host.ts';

/** A damaged record may have no object left on which to report it. */
export function damagedRecords(host: () => Host): Gauge {
  return {
    name: 'stowage_clientmount_damaged_records',
    help: 'Records that cannot be read, and whose mounts are left alone',
    labels: [],
    collect: () => [{ labels: [], value: host().records.survey().damaged.length }],
  };
}
