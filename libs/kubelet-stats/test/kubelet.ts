import { Node } from '@stowage/reconcile';
import type { Cluster } from '@stowage/testing';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { summary } from './summaries.ts';

/** A loopback address that the cluster's certificate does not name. */
export const UNNAMED_ADDRESS = '127.0.0.2';

/** A Node, and a server on loopback that stands in for its kubelet, with the API server's certificate. */
export async function startKubelet(cluster: Cluster, name: string, address = '127.0.0.1') {
  const [cert, key] = ['crt', 'key'].map((end) => readFileSync(join(cluster.folder, `apiserver.${end}`)));
  const kubelet = {
    name,
    /** By pod UID. */
    volumes: {} as Record<string, unknown[]>,
    /** Replaces the summary. */
    answer: undefined as ((response: ServerResponse) => void) | undefined,
    requests: [] as { url?: string; authorization?: string }[],
    stop() {
      server.close().closeAllConnections();
    },
  };
  const server = createServer({ cert, key }, ({ url, headers: { authorization } }, response) => {
    kubelet.requests.push({ url, authorization });
    if (kubelet.answer) kubelet.answer(response);
    else response.end(JSON.stringify(summary(kubelet.volumes)));
  });
  await once(server.listen(0, address), 'listening');

  // In one write, since Kubernetes' own controllers edit a new Node at once.
  await cluster.api.create(Node, {
    metadata: { name },
    status: {
      addresses: [{ type: 'InternalIP', address }],
      daemonEndpoints: { kubeletEndpoint: { Port: (server.address() as AddressInfo).port } },
    },
  });
  return kubelet;
}

export type Kubelet = Awaited<ReturnType<typeof startKubelet>>;
