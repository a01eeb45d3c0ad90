import assert from 'node:assert/strict';
import { test } from 'node:test';
import { conditionOf, Namespace, Secret } from 'stowage/reconcile';
import { explore, startCluster } from 'stowage/testing';
import { SecretCopy } from './api.ts';
import { secretCopies } from './controller.ts';

const cluster = await startCluster({ crds: [SecretCopy] });

await test("copies follow the source and the selector, and spare a stranger's Secret", async () => {
  for (const name of ['a', 'b', 'c']) {
    await cluster.api.create(Namespace, { metadata: { name, labels: { team: 'shop', name } } });
  }
  const source = { namespace: 'default', name: 'token' };
  const strangers = { ...source, namespace: 'a' };
  const copier = { name: 'token' };

  const { passed } = await explore(cluster, {
    operator: () => ({ name: 'secret-copier', controllers: [secretCopies] }),
    observe: [SecretCopy, Secret],
    invariants: {
      "the stranger's Secret never changes": (world, before) => {
        const was = before.get(Secret, strangers);
        if (was) assert.deepEqual(world.get(Secret, strangers), was);
      },
    },
    async steps({ api, until }) {
      const holds = (expected: Record<string, string>) =>
        until(async () => {
          const secrets = await api.list(Secret, { fields: { 'metadata.name': 'token' } });
          const found = secrets.map(({ metadata, data }) => [metadata.namespace, atob(data?.['key'] ?? '')]);
          assert.deepEqual(Object.fromEntries(found), expected);
        });
      const current = async () => (await api.get(SecretCopy, copier))!;

      await api.create(Secret, { metadata: strangers, stringData: { key: 'mine' } });
      const secret = await api.create(Secret, { metadata: source, stringData: { key: '1' } });
      await api.create(SecretCopy, {
        metadata: copier,
        spec: { source, namespaceSelector: { matchLabels: { team: 'shop' } } },
      });
      await holds({ default: '1', a: 'mine', b: '1', c: '1' });
      await until(async () => conditionOf(await current(), 'Stalled')?.reason === 'NotOurs');

      await api.patch(Secret, secret, { stringData: { key: '2' } });
      await holds({ default: '2', a: 'mine', b: '2', c: '2' });

      const onlyB = { spec: { namespaceSelector: { matchLabels: { name: 'b' } } } };
      await until(async () => api.patch(SecretCopy, await current(), onlyB));
      await holds({ default: '2', a: 'mine', b: '2' });
      await until(async () => conditionOf(await current(), 'Ready')?.status === 'True');

      await until(async () => api.delete(SecretCopy, await current()));
      await holds({ default: '2', a: 'mine' });
    },
  });
  assert.ok(passed.includes('crash:2'));
});

await cluster.stop();
