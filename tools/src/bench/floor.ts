// Usage: floor SERVER CA_FILE TOKEN. The least that acknowledges ClientMounts: one list, and two writes for each.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

const [server = '', caFile = '', token = ''] = process.argv.slice(2);
const agent = new Agent({ keepAlive: true, ca: readFileSync(caFile) });
const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/merge-patch+json' };
const url = `${server}/apis/dataworkflowservices.github.io/v1alpha7/namespaces/compute-01/clientmounts`;

function send(path: string, patch?: object): Promise<string> {
  return new Promise((resolve, reject) => {
    request(url + path, { agent, headers, method: patch ? 'PATCH' : 'GET' }, (reply) => {
      if (reply.statusCode === 200) resolve(text(reply));
      else reject(new Error(`${path}: ${String(reply.statusCode)}`));
    })
      .on('error', reject)
      .end(patch && JSON.stringify(patch));
  });
}

const { items } = JSON.parse(await send('')) as { items: { metadata: { name: string } }[] };
await Promise.all(
  Array.from({ length: 16 }, async () => {
    for (let item; (item = items.pop());) {
      const path = `/${item.metadata.name}`;
      await send(path, { metadata: { finalizers: ['dataworkflowservices.github.io/client_mount'] } });
      await send(`${path}/status`, {
        status: { allReady: true, mounts: [{ state: 'mounted', ready: true }] },
      });
    }
  }),
);
// Its usage is read while it lives.
setInterval(() => undefined, 60_000);
