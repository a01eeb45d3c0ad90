import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import type { Client } from '../client/client.ts';

export function countRequests(registry: Registry, { transport }: Client): void {
  const { host } = transport.endpoint.server;
  const requests = new Counter({
    name: 'rest_client_requests_total',
    help: 'Requests to the API server',
    labelNames: ['code', 'method', 'host'],
    registers: [registry],
  });
  transport.onReply = (method, code) => {
    requests.inc({ code, method, host });
  };
}

export function showLeadership(registry: Registry, lease: string, leads: () => boolean): void {
  const status: Gauge = new Gauge({
    name: 'leader_election_master_status',
    help: '1 while this process holds the lease',
    labelNames: ['name'],
    registers: [registry],
    collect: () => {
      status.set({ name: lease }, Number(leads()));
    },
  });
}

let standard: Registry | undefined;

/** CPU, memory and open files. prom-client cannot stop collecting these, so a process does it once. */
export function standardMetrics(): Registry {
  if (!standard)
    collectDefaultMetrics({ register: (standard = new Registry()), eventLoopMonitoringPrecision: 200 });
  return standard;
}
