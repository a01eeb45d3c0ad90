// Usage: guest.ts FOLDER COMMAND... Runs inside the cluster's namespaces, and needs no teardown: they end with it.
import { execute, startCluster, startProvisioner } from '@stowage/testing';
import { join } from 'node:path';
import { exitAfter, runAttached, say } from '../../process.ts';
import { startContainerd } from './containerd.ts';
import { fileSystems } from './file-systems.ts';
import { startKubelet, startScheduler } from './kubelet.ts';
import { API_ADDRESS, prepareMachine } from './machine.ts';
import { createNode, NODES } from './nodes.ts';

const [folder = '', ...command] = process.argv.slice(2);

await exitAfter(async () => {
  say('Starting a control plane and two nodes in private namespaces');
  await prepareMachine(folder);

  // The API server shows this to the kubelet, for logs and exec.
  const [certificate, key] = [join(folder, 'client.crt'), join(folder, 'client.key')];
  const subject = ['-subj', '/O=system:masters/CN=kube-apiserver', '-days', '365'];
  await execute('openssl', [
    'req',
    '-x509',
    '-newkey',
    'rsa:2048',
    '-nodes',
    ...subject,
    '-keyout',
    key,
    '-out',
    certificate,
  ]);

  const cluster = await startCluster({
    address: { host: API_ADDRESS, port: 443 },
    flags: {
      'kube-apiserver': {
        'disable-admission-plugins': '',
        'kubelet-client-certificate': certificate,
        'kubelet-client-key': key,
        'kubelet-preferred-address-types': 'InternalIP',
      },
      'kube-controller-manager': { controllers: '*' },
    },
  });
  await startScheduler(cluster);
  await Promise.all(
    NODES.map(async (plan) => {
      const node = await createNode(cluster, plan);
      await startContainerd(node, join(folder, 'archives'));
      await startKubelet(cluster, node, certificate);
    }),
  );
  await startProvisioner(cluster, fileSystems(join(folder, 'volumes')));

  return runAttached(command, { env: { ...process.env, STOWAGE_KUBECONFIG: cluster.kubeconfig } });
});
