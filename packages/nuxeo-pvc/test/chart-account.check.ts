import { afterAll, expect, test } from '@jest/globals';
import {
  NetworkPolicy,
  networkPolicyFor,
  receiverFor,
  secretFor,
  senderFor,
} from '@stowage/claims/test/pod-manifests.ts';
import { connect, Pod, Secret } from '@stowage/reconcile';
import { eventually, startCluster, startProxy } from '@stowage/testing';
import { cloneCharts, HELM_4 } from '@stowage/tools';

const cluster = await startCluster({ controllerManager: false });
const clone = await cloneCharts(HELM_4, cluster.kubeconfig);
await clone.helm(['dependency', 'build', 'nuxeo-pvc']);
await clone.helm(['install', 'nuxeo-pvc', 'nuxeo-pvc'], { crds: { enabled: false } });
const proxy = await startProxy(cluster, (await cluster.kubectl('create', 'token', 'nuxeo-pvc')).trim());
afterAll(async () => {
  proxy.close();
  await Promise.all([cluster.stop(), clone.remove()]);
});
const controller = connect({ kubeconfig: proxy.kubeconfig }).dryRun;

const namespace = 'kube-system';
const journal = {
  claim: { namespace, name: 'data', uid: 'a', spec: {} },
  target: { placement: { seLinuxOptions: { level: 's0:c1' } } },
  copier: { image: 'copier', pods: { live: true } },
} as never;
const target = { metadata: { name: 'new', uid: 'b' } } as never;
const sender = () => senderFor(journal, target, { host: '10.0.0.1' });
const changed = (manifest, change) => (change(manifest), manifest);

test("in a claim's namespace the controller may create what a move needs, and nothing that reaches further", async () => {
  const stranger = await cluster.api.create(Pod, {
    metadata: { namespace, name: 'stranger' },
    spec: { containers: [{ name: 'a', image: 'a' }] },
  });
  await eventually(() =>
    expect(controller.delete(Pod, stranger)).rejects.toThrow('only what a move creates'),
  );

  await controller.create(Secret, secretFor(journal, target));
  await controller.create(NetworkPolicy, networkPolicyFor(journal, target));
  await controller.create(Pod, sender());
  await controller.create(Pod, receiverFor(journal, target));
  const receiver = await cluster.api.create(Pod, receiverFor(journal, target));
  await controller.patch(Pod, receiver, { metadata: { annotations: { 'stowage.dev/last-round': 'now' } } });
  await controller.delete(Pod, receiver);
  await expect(controller.patch(Pod, receiver, { metadata: { labels: { app: 'dns' } } })).rejects.toThrow(
    'only annotate',
  );

  for (const [change, refusal] of [
    [({ metadata }) => (metadata.labels.app = 'dns'), 'no label'],
    [({ spec }) => (spec.serviceAccountName = 'admin'), 'no account'],
    [({ spec }) => delete spec.automountServiceAccountToken, 'no account'],
    [({ spec }) => (spec.volumes[1].projected.sources = [{ secret: { name: 'keys' } }]), 'no account'],
    [
      ({ spec }) => (
        (spec.volumes[1].projected.sources = [{ serviceAccountToken: { path: 't' } }]),
        (spec.serviceAccountName = 'default')
      ),
      'no account',
    ],
    [({ spec }) => (spec.volumes[0] = { name: 'volume', hostPath: { path: '/scratch' } }), 'no account'],
    [({ spec }) => (spec.containers[0].envFrom = [{ secretRef: { name: 'keys' } }]), 'no account'],
    [({ metadata }) => (metadata.annotations['k8s.v1.cni.cncf.io/networks'] = 'storage'), 'no hold'],
    [({ spec }) => (spec.hostPID = true), 'no hold'],
    [({ spec }) => (spec.initContainers = [{ name: 'a', image: 'a' }]), 'no hold'],
    [({ spec }) => (spec.containers[0].securityContext = { privileged: true }), 'no hold'],
    [({ spec }) => spec.containers[0].securityContext.capabilities.add.push('SYS_ADMIN'), 'no hold'],
    [({ spec }) => (spec.securityContext.seLinuxOptions = { type: 'spc_t' }), 'no hold'],
  ] as const)
    await expect(controller.create(Pod, changed(sender(), change))).rejects.toThrow(refusal);

  const token = changed(secretFor(journal, target), (secret) => {
    secret.type = 'kubernetes.io/service-account-token';
    secret.metadata.annotations['kubernetes.io/service-account.name'] = 'admin';
  });
  await expect(controller.create(Secret, token)).rejects.toThrow('Opaque');
  const labelled = changed(secretFor(journal, target), ({ metadata }) => (metadata.labels.app = 'dns'));
  await expect(controller.create(Secret, labelled)).rejects.toThrow('no label');
  const open = changed(networkPolicyFor(journal, target), ({ spec }) => (spec.egress = [{}]));
  await expect(controller.create(NetworkPolicy, open)).rejects.toThrow('only its pods');
  const everyone = changed(networkPolicyFor(journal, target), ({ spec }) => (spec.podSelector = {}));
  await expect(controller.create(NetworkPolicy, everyone)).rejects.toThrow('only its pods');
});
