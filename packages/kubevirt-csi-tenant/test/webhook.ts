import { StorageClass } from '@stowage/reconcile';
import { eventually, type Cluster } from '@stowage/testing';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

/** Serves a mutating webhook that applies a JSON patch to each new StorageClass. Resolves to its removal. */
export async function mutateNewClasses(cluster: Cluster, patch: object[]) {
  // The test cluster's own certificate is valid for loopback.
  const [cert, key] = await Promise.all(
    ['crt', 'key'].map((part) => readFile(`${cluster.folder}/apiserver.${part}`)),
  );
  let calls = 0;
  const server = createServer({ cert, key }, (incoming, reply) => {
    void json(incoming).then((review) => {
      calls++;
      const { apiVersion, kind, request } = review as Record<string, never>;
      const mutation = { patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) };
      const response = { uid: request!['uid'], allowed: true, ...mutation };
      reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const rule = { apiGroups: ['storage.k8s.io'], apiVersions: ['v1'], resources: ['storageclasses'] };
  const webhook = {
    name: 'classes.example.org',
    clientConfig: { url, caBundle: cert!.toString('base64') },
    rules: [{ ...rule, operations: ['CREATE'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  const kind = 'MutatingWebhookConfiguration';
  await cluster.apply([
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind,
      metadata: { name: 'classes' },
      webhooks: [webhook],
    },
  ]);
  const isCalled = async () => {
    const before = calls;
    const trial = { metadata: { name: 'trial' }, provisioner: 'example.org/a', parameters: { a: 'b' } };
    await cluster.api.dryRun.create(StorageClass, trial);
    return calls > before;
  };
  await eventually(isCalled);

  return async () => {
    await cluster.kubectl('delete', kind, 'classes');
    await eventually(async () => !(await isCalled()));
    server.close().closeAllConnections();
  };
}
