import { expect, test } from '@jest/globals';
import { imageSteps, VERSION, type ImageOptions } from '../src/images/commands.ts';

const steps = (options: ImageOptions) =>
  imageSteps('nuxeo-pvc', options).map(({ command }) => command.join(' '));
const [local, remote] = [`localhost/stowage/nuxeo-pvc:${VERSION}`, 'example.org/team/stowage/nuxeo-pvc:7'];
const which = '--build-arg=CONTROLLER=nuxeo-pvc';
const pushed = { registry: 'example.org/team/', tag: '7', push: true };
const platforms = ['linux/amd64', 'linux/arm64'];

test('by default an image has a local name, and goes nowhere', () => {
  expect(steps({ engine: 'docker' })).toEqual([`docker build --tag=${local} ${which} .`]);
});

test('an image for one platform is built on the chosen base, and pushed', () => {
  expect(steps({ engine: 'podman', ...pushed, base: 'node:24', platforms: ['linux/arm64'] })).toEqual([
    `podman build --tag=${remote} ${which} --build-arg=BASE=node:24 --platform=linux/arm64 .`,
    `podman push ${remote}`,
  ]);
});

test('several platforms make one list, which does not grow with each build', () => {
  expect(steps({ engine: 'docker', ...pushed, platforms })).toEqual([
    `docker buildx build --tag=${remote} --push ${which} --platform=linux/amd64,linux/arm64 .`,
  ]);
  expect(steps({ engine: 'buildah', ...pushed, platforms })).toEqual([
    `buildah manifest rm ${remote}`,
    `buildah build --manifest=${remote} ${which} --platform=linux/amd64,linux/arm64 .`,
    `buildah manifest push --all ${remote} docker://${remote}`,
  ]);
});

test("the mounter's image has a tag and a base of its own", () => {
  const build = (options = {}) =>
    imageSteps('dws-clientmount', { engine: 'docker', mounter: true, ...options })[0]!.command;
  expect(build()).toEqual(
    expect.arrayContaining([
      `--tag=localhost/stowage/dws-clientmount:${VERSION}-mounter`,
      '--build-arg=BASE=mounter-base',
    ]),
  );
  expect(build({ base: 'with-lustre' })).toContain('--build-arg=BASE=with-lustre');
  expect(() => steps({ engine: 'docker', mounter: true })).toThrow('for dws-clientmount only');
});

test('what cannot work is refused before anything is built', () => {
  expect(() => steps({ engine: 'docker', push: true })).toThrow('--push needs --registry');
  expect(() => steps({ engine: 'docker', platforms, archive: 'x.tar' })).toThrow(
    /cannot be loaded into kind/,
  );
});
