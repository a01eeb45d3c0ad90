import { afterAll, expect, test } from '@jest/globals';
import { patiently } from '@stowage/claims/test/kubelet.ts';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CLAIM_SPEC, result, startMoves } from './moves.ts';

const { cluster, stage, addClass } = await startMoves({
  'kube-apiserver': {
    'feature-gates': 'MutatingAdmissionPolicy=true',
    'runtime-config': 'admissionregistration.k8s.io/v1beta1=true',
  },
});
afterAll(() => cluster.stop());
await addClass('fast');

const inField = (storageClassName: string) => ({ spec: { ...CLAIM_SPEC, storageClassName } });
const inAnnotation = (name: string) => ({
  spec: CLAIM_SPEC,
  annotations: { 'volume.beta.kubernetes.io/storage-class': name },
});

test.concurrent.each([
  ['client-side', [], inField],
  ['server-side', ['--server-side'], inField],
  ['server-side, with the class in the beta annotation', ['--server-side'], inAnnotation],
])('after a move, the edited manifest applies %s', async (_, flags, naming) => {
  const apply = async (namespace: string, className: string, labels: object) => {
    const { spec, ...more } = naming(className);
    const metadata = { namespace, name: 'data', labels, ...more };
    const file = join(cluster.folder, `${namespace}.json`);
    await writeFile(
      file,
      JSON.stringify({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec }),
    );
    await cluster.kubectl('apply', '-f', file, ...flags);
  };
  const { ref, run, now } = await stage((namespace) =>
    apply(namespace, 'local', { version: '1', dropped: 'soon' }),
  );
  expect(await run('--to-class=fast', '--yes')).toEqual(result(0, /is now on volume/));
  await apply(ref.namespace, 'fast', { version: '2' });
  const { claim, volume } = await now();
  expect([claim.metadata.labels, volume.spec!.storageClassName]).toEqual([{ version: '2' }, 'fast']);
});

test.concurrent('a policy that gives pods an fsGroup is found out before any write', async () => {
  const { ref, run } = await stage();
  const header = { apiVersion: 'admissionregistration.k8s.io/v1beta1', metadata: { name: 'fs-group' } };
  const expression = 'Object{spec: Object.spec{securityContext: Object.spec.securityContext{fsGroup: 2000}}}';
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': ref.namespace } };
  const resourceRules = [
    { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] },
  ];
  await cluster.apply([
    {
      ...header,
      kind: 'MutatingAdmissionPolicy',
      spec: {
        matchConstraints: { namespaceSelector, resourceRules },
        reinvocationPolicy: 'Never',
        mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }],
      },
    },
    { ...header, kind: 'MutatingAdmissionPolicyBinding', spec: { policyName: 'fs-group' } },
  ]);
  await patiently(async () =>
    expect(await run('--to-class=fast', '--dry-run')).toEqual(result(1, /an fsGroup.*--copy-namespace/)),
  );
});
