import { expect, test } from '@jest/globals';
import { execute } from '@stowage/testing';
import { BIN } from './support.ts';

const images = async (...args: string[]) =>
  (await execute(process.execPath, [BIN, 'images', ...args], { env: {} })).trim().split('\n');

test('the images are listed without a cluster, each beside its name in a mirror', async () => {
  const paths = [
    'kubermatic/kubevirt-csi-driver:v0.4.5',
    'openshift/origin-csi-node-driver-registrar:4.20.0',
    'openshift/origin-csi-livenessprobe:4.20.0',
  ];
  expect(await images()).toEqual(paths.map((path) => `quay.io/${path}`));
  expect(await images('--overwrite-registry', 'mirror.example.org:5000/')).toEqual(
    paths.map((path) => `quay.io/${path} mirror.example.org:5000/${path}`),
  );
});
