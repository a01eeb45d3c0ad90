// The demo through the umbrella chart. It runs beside a cluster that `onRealCluster` has made.
import { EVERY_CONTROLLER, realCluster } from '../cluster/real-cluster.ts';
import { exitAfter, say } from '../process.ts';
import { HELM_4 } from '../toolsets.ts';
import { quoted, stayUp } from './ending.ts';
import { showLiveMove } from './live-move.ts';
import { showReport } from './plugin.ts';
import { runAllDemos } from './run.ts';

await exitAfter(async () => {
  const cluster = await realCluster();
  const helm = await cluster.helm(HELM_4);
  const install = [
    'install',
    'stowage',
    'charts/stowage',
    '--namespace=stowage',
    '--create-namespace',
    '--wait',
  ];
  say(`\n  $ helm ${[...install, ...EVERY_CONTROLLER].join(' ')}`);
  await helm('dependency', 'build', 'charts/stowage');
  await helm(...install, ...EVERY_CONTROLLER);
  say((await cluster.kubectl('get', 'pods', '--namespace=stowage')).trimEnd().replace(/^/gm, '    '));

  const setting = { kubectl: cluster.kubectl, hasNode: true, print: say };
  say('\nkubectl stowage');
  await showLiveMove(setting, cluster.kubeconfig);
  const failed = await runAllDemos(setting);
  await showReport(setting, cluster.kubeconfig);
  if (process.argv.includes('--once')) return failed.length === 0 ? 0 : 1;
  const kubectl = `${quoted(cluster.kubectlPath)} --kubeconfig ${quoted(cluster.kubeconfig)}`;
  return stayUp([process.env['STOWAGE_ENTER'], kubectl].filter(Boolean).join(' '));
});
