// Usage: guest.ts FOLDER COMMAND... Runs inside the node's namespaces, and needs no teardown: they end with it.
import { execute, startCluster, startProvisioner } from '@stowage/testing';
import { join } from 'node:path';
import { attend, exitAfter, say } from '../../process.ts';
import { fileSystems } from './file-systems.ts';
import { startNode } from './kubelet.ts';
import { API_ADDRESS, furnishMachine } from './machine.ts';

const [folder = '', ...command] = process.argv.slice(2);

await exitAfter(async () => {
  say('Starting a control plane and a kubelet in private namespaces');
  await furnishMachine(folder);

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
  await startNode(cluster, folder, certificate);
  await startProvisioner(cluster, fileSystems(join(folder, 'volumes')));

  return attend(command, { env: { ...process.env, STOWAGE_KUBECONFIG: cluster.kubeconfig } });
});
