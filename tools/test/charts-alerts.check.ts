import { afterAll, expect, test } from '@jest/globals';
import { ensurePrograms, execute } from '@stowage/testing';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { cloneCharts } from '../src/charts/clone.ts';
import { HELM_4, PROMTOOL } from '../src/toolsets.ts';

const { promtool } = await ensurePrograms(PROMTOOL);
const { folder, helm, remove } = await cloneCharts(HELM_4);
afterAll(remove);

await helm(['dependency', 'build', 'nuxeo-pvc']);
const values = { serviceMonitor: { enabled: true }, prometheusRule: { enabled: true } };
const manifests = parseAllDocuments(
  await helm(['template', 'demo', 'nuxeo-pvc', '--namespace=home'], values),
);
const find = (kind) => manifests.find((manifest) => manifest.get('kind') === kind)!.toJS();
await writeFile(join(folder, 'rules.json'), JSON.stringify(find('PrometheusRule').spec));

const run = (...args) => execute(promtool, args, { cwd: folder });
const target = `job="${find('Service').metadata.name}", namespace="home"`;
const series = (name, values, pod = 'a') => ({ series: `${name}{${target}, pod="${pod}"}`, values });

const LEADS = 'leader_election_master_status';
const ERRORS = 'controller_runtime_reconcile_errors_total';
const STALLS = 'controller_runtime_terminal_reconcile_errors_total';
const healthy = [series('up', '1x60'), series(LEADS, '1x60')];

test('promtool accepts the rules', async () => {
  expect(await run('check', 'rules', '--lint-fatal', 'rules.json')).toContain('SUCCESS');
});

test.each([
  ['a leader with a dead standby', [], [...healthy, series('up', '0x60', 'b'), series(LEADS, '0x60', 'b')]],
  ['a short outage', [], [series('up', '1x52 0x7')]],
  ['pods that do not answer', ['ControllerDown'], [series('up', '1x30 0x30')]],
  ["another release's pods alone", ['ControllerDown'], [{ series: 'up{job="other"}', values: '1x60' }]],
  ['standbys alone', ['ControllerHasNoLeader'], [series('up', '1x60'), series(LEADS, '1x30 0x30')]],
  [
    'steady failures',
    ['ControllerKeepsFailing'],
    [...healthy, series(ERRORS, '0+0.1x60'), series(STALLS, '0x60')],
  ],
  ['a burst of failures', [], [...healthy, series(ERRORS, '0x28 50x32'), series(STALLS, '0x60')]],
  ['stalled objects', [], [...healthy, series(ERRORS, '7+1x60'), series(STALLS, '0+1x60')]],
  ['a queue that never drains', ['ControllerIsBehind'], [...healthy, series('workqueue_depth', '3x60')]],
  ['a busy queue that drains', [], [...healthy, series('workqueue_depth', '900x9 0 '.repeat(6).trim())]],
])('an hour with %s fires %j', async (_, alerts, input_series) => {
  const check = {
    expr: `count by (alertname) (ALERTS{alertstate="firing", ${target}})`,
    eval_time: '60m',
    exp_samples: alerts.map((alert) => ({ labels: `{alertname="${alert}"}`, value: 1 })),
  };
  const tests = [{ interval: '1m', input_series, promql_expr_test: [check] }];
  await writeFile(join(folder, 'test.json'), JSON.stringify({ rule_files: ['rules.json'], tests }));
  expect(await run('test', 'rules', 'test.json')).toContain('SUCCESS');
});
