import { Gauge as PromGauge, type Registry } from 'prom-client';
import type { Cache } from './context.ts';

/** A metric of your own, computed from the cache at each scrape. A standby reports no samples, so sums are right. */
export interface Gauge {
  name: string;
  help: string;
  labels: readonly string[];
  /** Each sample, with its labels' values in their order. */
  collect: (cache: Cache) => Iterable<{ labels: readonly string[]; value: number }>;
}

export function registerGauge(registry: Registry, definition: Gauge, cache: () => Cache | undefined): void {
  const { name, help, labels: labelNames, collect } = definition;
  const gauge: PromGauge = new PromGauge({
    ...{ name, help, labelNames, registers: [registry] },
    collect: () => {
      const current = cache();
      gauge.reset();
      for (const { labels, value } of current ? collect(current) : []) gauge.labels(...labels).set(value);
    },
  });
}
