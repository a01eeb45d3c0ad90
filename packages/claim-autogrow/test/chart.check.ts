import { afterAll, expect, test } from '@jest/globals';
import { openJournal } from '@stowage/claims/test/open-journal.ts';
import { PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { ensurePrograms, eventually, execute, startCluster, startProvisioner } from '@stowage/testing';
import { binOf, cloneCharts, HELM_3, HELM_4, PROMTOOL, ROOT } from '@stowage/tools';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { claimSpec, helpersFor, startNode } from './harness.ts';

const { promtool } = await ensurePrograms(PROMTOOL);
const cluster = await startCluster();
const provisioner = await startProvisioner(cluster);
const { kubelet, mount } = await startNode(cluster, 'node-a');
const { createClaim, edit, existing, reaches } = helpersFor(cluster);
const [helm3, helm4] = await Promise.all(
  [HELM_3, HELM_4].map((helm) => cloneCharts(helm, cluster.kubeconfig)),
);
afterAll(() => Promise.all([kubelet.stop(), cluster.stop(), helm3.remove(), helm4.remove()]));

function run(name) {
  const flags = [
    '--usage-interval=1s',
    '--metrics-bind-address=127.0.0.1:0',
    '--health-probe-bind-address=0',
  ];
  const bin = cluster.spawn([process.execPath, binOf(name), ...flags]);
  /** The lines of its own metrics. */
  return async () => {
    const { metrics } = JSON.parse(/^.*"Started".*$/m.exec(bin.output())![0]);
    return (await (await fetch(`http://127.0.0.1:${metrics}/metrics`)).text()).match(/^stowage_.*/gm) ?? [];
  };
}
const autogrow = run('claim-autogrow');

test.each([
  ['Helm 3', helm3],
  ['Helm 4', helm4],
])(
  "%s upgrades a grown claim with the README's template, and not with a fixed size",
  async (_, { helm, folder }) => {
    const readme = await readFile(`${ROOT}packages/claim-autogrow/README.md`, 'utf8');
    const template = /^```text\n(.*lookup[^]*?)```/m.exec(readme)![1];
    const data = { namespace: await cluster.namespace(), name: 'data' };
    const release = async (text) => {
      await mkdir(join(folder, 'app/templates'), { recursive: true });
      await writeFile(join(folder, 'app/Chart.yaml'), '{ apiVersion: v2, name: app, version: 1.0.0 }');
      await writeFile(join(folder, 'app/templates/claim.yaml'), text);
      await helm(['upgrade', '--install', 'app', './app', '-n', data.namespace]);
    };
    const fixed = template.replace(/{{ dig .*}}/, '1Gi');
    await release(fixed);
    await mount(data);
    await reaches(data, '2Gi');
    await expect(release(fixed)).rejects.toThrow(/less than|conflict with "stowage-claim-autogrow"/);
    await release(template);
    await reaches(data, '2Gi');
  },
);

async function render(chart, values = {}) {
  await helm4.helm(['dependency', 'build', chart]);
  const monitoring = { serviceMonitor: { enabled: true }, prometheusRule: { enabled: true } };
  const text = await helm4.helm(['template', chart, chart], { ...monitoring, ...values });
  const manifests = parseAllDocuments(text).flatMap((manifest) => manifest.toJS() ?? []);
  const named = (end) => manifests.find(({ metadata }) => metadata.name === `${chart}-${end}`);
  await writeFile(join(helm4.folder, `${chart}.json`), JSON.stringify(named('claims').spec));
  return named('dashboard');
}

test('over an hour of what the programs serve, each alert fires for the right claims, and each panel has data', async () => {
  const namespace = await cluster.namespace();
  const at = (name) => ({ namespace, name });
  const names = ['fine', 'full', 'stuck', 'blind', 'moving', 'roomy'];
  for (const name of names) await createClaim(at(name), { limit: name === 'full' ? '1Gi' : '9Gi' });
  for (const name of names) await reaches(at(name), '1Gi');
  await edit(PersistentVolumeClaim, at('roomy'), {
    metadata: { annotations: { 'stowage.dev/grow-at': '10Mi' } },
  });

  const moving = await existing(PersistentVolumeClaim, at('moving'));
  await openJournal(cluster.api, moving, claimSpec('2Gi'));
  const volume = { name: moving.spec.volumeName };
  const journal = JSON.parse(
    (await existing(PersistentVolume, volume)).metadata.annotations['stowage.dev/migration'],
  );
  const blocked = JSON.stringify({ ...journal, note: { text: 'no quota', blocked: true } });
  await edit(PersistentVolume, volume, { metadata: { annotations: { 'stowage.dev/migration': blocked } } });
  await provisioner.stop();
  for (const [name, share] of Object.entries({
    fine: 0.1,
    full: 0.99,
    stuck: 0.85,
    moving: 0.85,
    roomy: 0.97,
  }))
    await mount(at(name), share);
  await mount(at('blind'), 0.1, 'gone');
  await cluster.apply(await execute(process.execPath, [binOf('volume-decorator'), 'crds']));
  const decorator = run('volume-decorator');

  const lines = await eventually(async () => {
    const jobs = { 'claim-autogrow': await autogrow(), 'volume-decorator': await decorator() };
    const all = Object.entries(jobs).flatMap(([job, lines]) =>
      lines.map((line) => line.replace('{', `{job="${job}",`)),
    );
    const ours = all.filter((line) => line.includes(`"${namespace}"`));
    expect(String(ours)).not.toMatch(/Measuring|NotReported|NotMounted/);
    for (const sign of [/last_growth/, /MoveBlocked/, /"full",reason/, /"roomy",reason/])
      expect(String(ours)).toMatch(sign);
    return ours;
  });
  const input_series = lines
    .map((line) => line.split(' '))
    .map(([series, value]) => ({ series, values: `${value}x60` }));

  await render('volume-decorator');
  const { metadata, data } = await render('claim-autogrow', { dashboard: { enabled: true } });
  expect(metadata.labels.grafana_dashboard).toBe('1');
  const queries = JSON.parse(data['stowage-volumes.json']).panels.map(({ targets }) => targets[0].expr);
  expect(queries).toHaveLength(7);
  const firing = [
    ['ClaimAlmostFull', 'full'],
    ['ClaimCannotGrow', 'full'],
    ['ClaimCannotGrow', 'moving'],
    ['ClaimGrowthIsStuck', 'stuck'],
    ['ClaimIsUnmeasured', 'blind'],
    ['ClaimNearlyFull', 'full'],
    ['ClaimNearlyFull', 'roomy'],
    ['ClaimIsStuck', 'moving'],
  ];
  const promql_expr_test = [
    {
      expr: 'count by (alertname, persistentvolumeclaim) (ALERTS{alertstate="firing"})',
      exp_samples: firing.map(([alert, name]) => ({
        labels: `{alertname="${alert}", persistentvolumeclaim="${name}"}`,
        value: 1,
      })),
    },
    ...queries.map((query) => ({
      expr: `group(${query.replaceAll('$namespace', '.*')})`,
      exp_samples: [{ labels: '{}', value: 1 }],
    })),
  ].map((check) => ({ ...check, eval_time: '60m' }));
  const rule_files = ['claim-autogrow.json', 'volume-decorator.json'];
  const tests = [{ interval: '1m', input_series, promql_expr_test }];
  await writeFile(join(helm4.folder, 'test.json'), JSON.stringify({ rule_files, tests }));
  expect(await execute(promtool, ['test', 'rules', 'test.json'], { cwd: helm4.folder })).toContain('SUCCESS');
});
