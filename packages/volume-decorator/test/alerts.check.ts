import { afterAll, describe, expect, test } from '@jest/globals';
import { ensurePrograms, execute } from '@stowage/testing';
import { cloneCharts, HELM_4, PROMTOOL } from '@stowage/tools';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';

const { promtool } = await ensurePrograms(PROMTOOL);
const { folder, helm, remove } = await cloneCharts(HELM_4);
afterAll(remove);

const run = (...args) => execute(promtool, args, { cwd: folder });

/** Writes the chart's rules whose name ends so to CHART.json, and resolves to the labels of its scrape target. */
async function renderRules(chart, suffix = '') {
  await helm(['dependency', 'build', chart]);
  const values = { serviceMonitor: { enabled: true }, prometheusRule: { enabled: true } };
  const text = await helm(['template', 'demo', chart, '--namespace=home'], values);
  const manifests = parseAllDocuments(text).flatMap((manifest) => manifest.toJS() ?? []);
  const find = (kind, end = '') =>
    manifests.find((one) => one.kind === kind && one.metadata.name.endsWith(end));
  await writeFile(join(folder, `${chart}.json`), JSON.stringify(find('PrometheusRule', suffix).spec));
  return {
    job: `job="${find('Service').metadata.name}"`,
    endpoint: find('ServiceMonitor').spec.endpoints[0],
  };
}

async function expectToPass(chart, input_series, checks) {
  const tests = [{ interval: '1m', input_series, ...checks }];
  await writeFile(join(folder, 'test.json'), JSON.stringify({ rule_files: [`${chart}.json`], tests }));
  expect(await run('test', 'rules', 'test.json')).toContain('SUCCESS');
}

function expectAfterAnHour(chart, input_series, selector, alerts) {
  const check = {
    expr: `count by (alertname) (ALERTS{alertstate="firing", ${selector}})`,
    eval_time: '60m',
    exp_samples: alerts.map((alert) => ({ labels: `{alertname="${alert}"}`, value: 1 })),
  };
  return expectToPass(chart, input_series, { promql_expr_test: [check] });
}

const common = await renderRules('nuxeo-pvc');
const claims = await renderRules('volume-decorator', '-claims');

test.each(['nuxeo-pvc', 'volume-decorator'])('promtool accepts the rules of %s', async (chart) => {
  expect(await run('check', 'rules', '--lint-fatal', `${chart}.json`)).toContain('SUCCESS');
});

describe('any controller', () => {
  const target = `${common.job}, namespace="home"`;
  const series = (name, values, pod = 'a') => ({ series: `${name}{${target}, pod="${pod}"}`, values });

  const LEADS = 'leader_election_master_status';
  const ERRORS = 'controller_runtime_reconcile_errors_total';
  const STALLS = 'controller_runtime_terminal_reconcile_errors_total';
  const healthy = [series('up', '1x60'), series(LEADS, '1x60')];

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
  ])('an hour with %s fires %j', (_, alerts, input) => expectAfterAnHour('nuxeo-pvc', input, target, alerts));
});

describe('volume-decorator', () => {
  const series = (name, labels, values, pod = 'a') => ({
    series: `stowage_${name}{${claims.job}, pod="${pod}", ${labels}}`,
    values,
  });
  const data = 'namespace="shop", persistentvolumeclaim="data"';
  const finding = (reason, values = '1x60', pod = 'a') =>
    series('claim_finding', `${data}, reason="${reason}"`, values, pod);
  const rated = (reason, severity) =>
    series('claim_finding', `${data}, reason="${reason}", severity="${severity}"`, '1x60');
  // The tests' clock starts at 0.
  const idle = (use, days) => [
    series('claim_use', `${data}, use="${use}"`, '1x60'),
    series('claim_idle_since_timestamp_seconds', data, `${-days * 86_400}x60`),
  ];
  const volume = (reason) =>
    series(
      'unclaimed_volume_capacity_bytes',
      `namespace="home", persistentvolume="pv", reason="${reason}"`,
      '1024x60',
    );
  const unmeasured = (reason) => series('unmeasured_claims', `namespace="home", reason="${reason}"`, '3x60');

  test("a claim's series keep its own namespace", () => {
    expect(claims.endpoint.honorLabels).toBe(true);
  });

  test.each([
    ['a nearly full claim', ['ClaimNearlyFull'], [finding('NearlyFull')]],
    ['few inodes', ['ClaimNearlyFull'], [finding('NearlyOutOfInodes')]],
    [
      'a conflict, through a change of leader',
      ['ClaimIsStuck'],
      [finding('MultiAttach', '1x54 stale'), finding('MultiAttach', '_x55 1x5', 'b')],
    ],
    ['a deleted volume', ['ClaimDataAtRisk'], [rated('VolumeDeleting', 'critical')]],
    ['a missing claim', ['ClaimIsStuck'], [rated('ClaimMissing', 'critical')]],
    ['a volume that fills', ['ClaimFillingUp'], [rated('FillingUp', 'warning')]],
    ['mere remarks', [], [rated('FillingUp', 'info'), rated('WaitingForPod', 'info')]],
    ['a short conflict', [], [finding('MultiAttach', '_x55 1x5')]],
    ['a rollout that will hang', ['ClaimRolloutWillHang'], [finding('RolloutDeadlock')]],
    ['a claim left over for 31 days', ['ClaimLongUnused'], idle('Leftover', 31)],
    ['a claim unreferenced for 29 days', [], idle('Unreferenced', 29)],
    ["a yearly CronJob's claim", [], idle('Idle', 300)],
    ['a volume that failed to go', ['VolumeNotReclaimed'], [volume('ReclaimFailed')]],
    ['a parked home', [], [volume('ParkedHome')]],
    ['untrusted kubelets', ['ClaimUsageUnreadable'], [unmeasured('UntrustedCertificate')]],
    ['claims that are not mounted', [], [unmeasured('NotMounted')]],
  ])('an hour with %s fires %j', (_, alerts, input) =>
    expectAfterAnHour('volume-decorator', input, 'namespace!=""', alerts),
  );

  test("an alert goes to the claim's namespace, and says where to look", () => {
    const exp_labels = {
      severity: 'warning',
      namespace: 'shop',
      persistentvolumeclaim: 'data',
      reason: 'NearlyFull',
    };
    const summary = 'Claim shop/data is NearlyFull. See kubectl describe pvcr -n shop data';
    const exp_alerts = [{ exp_labels, exp_annotations: { summary } }];
    const alert_rule_test = [{ eval_time: '10m', alertname: 'ClaimNearlyFull', exp_alerts }];
    return expectToPass('volume-decorator', [finding('NearlyFull')], { alert_rule_test });
  });
});
