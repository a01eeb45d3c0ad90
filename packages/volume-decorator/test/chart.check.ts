import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { CHARTS, cloneCharts, HELM_3, HELM_4 } from '@stowage/tools';
import { readFile } from 'node:fs/promises';
import { parseAllDocuments } from 'yaml';
import { gauges } from '../src/gauges.ts';

describe.each([HELM_3, HELM_4])('$name', (version) => {
  let clone: Awaited<ReturnType<typeof cloneCharts>>;
  beforeAll(async () => {
    clone = await cloneCharts(version);
    await clone.helm(['dependency', 'build', 'volume-decorator']);
  });
  afterAll(() => clone.remove());

  async function render(usage: object, more = {}) {
    const values = { usage, networkPolicy: { enabled: true }, ...more };
    const text = await clone.helm(['template', 'demo', 'volume-decorator'], values);
    const manifests = parseAllDocuments(text).flatMap((manifest) => manifest.toJS() ?? []);
    const specOf = (wanted: string) => manifests.find(({ kind }) => kind === wanted).spec;
    return {
      text,
      pod: specOf('Deployment').template.spec,
      egress: JSON.stringify(specOf('NetworkPolicy').egress),
    };
  }

  test.each([
    [{}, 'kubelet', ['nodes/stats'], true],
    [{ source: 'apiserver', kubelet: { insecureTls: true } }, 'apiserver', ['nodes/proxy'], false],
    [{ source: 'none' }, 'none', null, false],
  ])(
    'with usage %j it asks %s, is granted %j, and opens the port: %s',
    async (usage, source, granted, open) => {
      const { text, pod, egress } = await render(usage);
      expect(pod.containers[0].args).toContain(`--usage-source=${source}`);
      expect(pod.containers[0].args).not.toContain('--kubelet-insecure-tls');
      expect([text.match(/nodes\/\w+/g), egress.includes('10250')]).toEqual([granted, open]);
    },
  );

  test.each(['1m30s', '1h', 90])('the interval %j is spelled as for the flag', async (interval) => {
    expect((await render({ interval })).pod.containers[0].args).toContain(`--usage-interval=${interval}`);
  });

  test("the kubelets' authority is mounted beside the user's own volumes", async () => {
    const { pod } = await render(
      { kubelet: { caConfigMap: 'ours' } },
      { extraVolumes: [{ name: 'own', emptyDir: {} }] },
    );
    const [{ args, volumeMounts }] = pod.containers;
    expect(pod.volumes).toMatchObject([
      { name: 'own' },
      { name: volumeMounts[0].name, configMap: { name: 'ours' } },
    ]);
    expect(args).toContain(`--kubelet-certificate-authority=${volumeMounts[0].mountPath}/ca.crt`);
  });

  test.each([
    [{ source: 'prometheus' }, /source/],
    [{ nearlyFullPercent: 0 }, /nearlyFullPercent/],
    [{ interval: '2h' }, /interval/],
    [{ interval: '500ms' }, /interval/],
    [{ kubelet: { caConfigMap: 'ours', insecureTls: true } }, /exclude each other/],
  ])('it refuses the usage %j', async (usage, cause) => {
    await expect(render(usage)).rejects.toThrow(cause);
  });
});

test('the alerts read only gauges that exist', async () => {
  const alerts = await readFile(`${CHARTS}volume-decorator/templates/alerts.yaml`, 'utf8');
  expect(gauges.map(({ name }) => name)).toEqual(expect.arrayContaining(alerts.match(/stowage_\w+/g)!));
});
