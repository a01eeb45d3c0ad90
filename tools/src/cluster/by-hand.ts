// Usage: by-hand.ts [COMMAND...] Runs beside a cluster that `onRealCluster` has made.
import { ensurePrograms } from '@stowage/testing';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { quoted, stayUp } from '../demo/ending.ts';
import { exitAfter, runAttached } from '../process.ts';
import { HELM_4 } from '../toolsets.ts';
import { realCluster } from './real-cluster.ts';

await exitAfter(async () => {
  const { kubeconfig, kubectlPath } = await realCluster();
  const { helm } = await ensurePrograms(HELM_4);
  const variables = {
    KUBECONFIG: kubeconfig,
    STOWAGE_KUBECONFIG: kubeconfig,
    PATH: [dirname(kubectlPath), dirname(helm), process.env['PATH']].join(':'),
  };
  const command = process.argv.slice(2);
  if (command.length > 0) return runAttached(command, { env: { ...process.env, ...variables } });

  const nsenter = process.env['STOWAGE_ENTER'];
  const settings = Object.entries({ ...variables, ...(nsenter && { STOWAGE_ENTER: nsenter }) });
  const words = settings.map(([name, value]) => quoted(`${name}=${value}`));
  const enter = join(dirname(kubeconfig), 'enter');
  await writeFile(enter, `#!/bin/sh\nexec ${nsenter ?? ''} env ${words.join(' ')} "$@"\n`, { mode: 0o700 });
  return stayUp(`${quoted(enter)} kubectl`, "Any program can take kubectl's place: helm, jest or a shell.");
});
