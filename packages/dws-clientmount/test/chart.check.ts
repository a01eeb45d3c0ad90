import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { cloneCharts, HELM_3, HELM_4, type Clone } from '@stowage/tools';
import { parseAllDocuments } from 'yaml';

describe.each([HELM_3, HELM_4])('$name', (version) => {
  let clone: Clone;
  beforeAll(async () => {
    clone = await cloneCharts(version);
    for (const chart of ['stowage', 'dws-clientmount']) await clone.helm(['dependency', 'build', chart]);
  });
  afterAll(() => clone.remove());

  const MOUNTER = { mode: 'mount', mount: { roots: ['/mnt/nnf'] } };
  const render = async (values: object, chart = 'dws-clientmount') =>
    parseAllDocuments(await clone.helm(['template', 'demo', chart], values)).flatMap(
      (doc) => doc.toJS() ?? [],
    );
  const podOf = (manifests) => manifests.find(({ kind }) => kind === 'DaemonSet').spec.template.spec;

  test('the mode mount is a DaemonSet, with no Lease, no disruption budget and no alert on a leader', async () => {
    const on = { enabled: true };
    const manifests = await render({
      ...MOUNTER,
      podDisruptionBudget: on,
      serviceMonitor: on,
      prometheusRule: on,
    });
    expect([...new Set(manifests.map(({ kind }) => kind))].sort().join(' ')).toBe(
      'ClusterRole ClusterRoleBinding CustomResourceDefinition DaemonSet PrometheusRule Service ServiceAccount ServiceMonitor ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding',
    );
    expect(JSON.stringify(manifests)).not.toMatch(/leases|leader/i);
  });

  test('each value reaches the pod, and each root is shared with the node both ways', async () => {
    const mount = {
      ...{ roots: ['/mnt/a b', '/scratch/', '/scratch'], stateDir: '/state', allowOptions: ['sunit', 'a=b'] },
      ...{ finalizer: 'example.org/f', commandTimeout: '2m', checkInterval: 2.5 },
    };
    const extraEnv = [{ name: 'MINE', value: '1' }];
    const [container] = podOf(
      await render({ mode: 'mount', mount, extraEnv, image: { tag: 20261225 } }),
    ).containers;
    expect(container.image).toBe('localhost/stowage/dws-clientmount:20261225-mounter');
    expect(container.args).toEqual([
      ...[
        'mount',
        '--node-name=$(NODE_NAME)',
        '--state-dir=/state',
        '--command-timeout=2m',
        '--check-interval=2.5',
      ],
      ...mount.roots.map((root) => `--mount-root=${root}`),
      ...['--allow-option=sunit', '--allow-option=a=b', '--finalizer=example.org/f', '--log-level=info'],
    ]);
    expect(container.env.at(-1)).toEqual(extraEnv[0]);
    const shared = container.volumeMounts.filter(
      ({ mountPropagation }) => mountPropagation === 'Bidirectional',
    );
    expect(shared.map(({ mountPath }) => mountPath)).toEqual(['/mnt/a b', '/scratch']);
  });

  test('under the umbrella, only the mounter is privileged', async () => {
    const values = {
      'dws-clientmount': { enabled: true, ...MOUNTER },
      global: { imageRegistry: 'example.org' },
    };
    const manifests = await render(values, 'stowage');
    expect(podOf(manifests).containers[0].image).toMatch(/^example.org\/.*-mounter$/);
    const privileged = manifests.filter((manifest) => JSON.stringify(manifest).includes('"privileged":true'));
    expect(privileged.map(({ kind }) => kind)).toEqual(['DaemonSet']);
  });

  test.each([
    [{ mode: 'mount' }, /needs mount.roots/],
    [{ mode: 'mount', mount: { roots: ['/'] } }, /roots/],
    [{ mode: 'mount', mount: { roots: ['mnt'] } }, /roots/],
    [{ ...MOUNTER, watchNamespaces: ['a'] }, /takes no watchNamespaces/],
  ])('%j is refused by name', async (values, cause) => {
    await expect(render(values)).rejects.toThrow(cause);
  });
});
