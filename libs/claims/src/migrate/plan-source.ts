import type { Api } from '@stowage/reconcile';
import { Listing, type Reader } from '../core/listing.ts';
import { Consumers } from '../workloads/consumers.ts';
import { admit, objectionToPods } from './checks/admission.ts';
import type { Refusal } from './checks/refusal.ts';
import { isLive, type Journal } from './journal-schema.ts';
import { refTo } from './temporary.ts';

/** Where a plan gets its facts. */
export interface PlanSource {
  reader: Reader;
  consumersIn: (namespace: string) => Promise<Consumers>;
  admit: (journal: Journal) => Promise<Journal | { refusal: Refusal }>;
}

/** For a plan that is carried out. It asks the server for everything. */
export function liveSource(api: Api): PlanSource {
  return {
    reader: api,
    consumersIn: (namespace) => Consumers.in(api, namespace),
    admit: (journal) => admit(api, journal),
  };
}

/** For an overview of many plans. It lists each kind once, and tries only the copying pods, once in each namespace. */
export function listedSource(api: Api, scope: { clusterWide: boolean }): PlanSource {
  const reader = new Listing(api, scope);
  const consumers = new Map<string, Promise<Consumers>>();
  const objections = new Map<string, Promise<Refusal | undefined>>();
  return {
    reader,
    consumersIn: (namespace) => once(consumers, namespace, () => Consumers.in(reader, namespace)),
    async admit(journal) {
      const key = [refTo('job', journal).namespace, isLive(journal), !journal.copier.pods].join();
      const refusal = await once(objections, key, () => objectionToPods(api, journal));
      return refusal ? { refusal } : journal;
    },
  };
}

function once<T>(known: Map<string, T>, key: string, make: () => T): T {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}
