import { ensurePrograms, execute, kubernetesPrograms, type Toolset } from '@stowage/testing';
import { cp } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CONTROLLER_NAMES, ROOT } from '../workspace.ts';

/** The image of pods that write and read files. The private node has its own build under this name. */
export const BUSYBOX = 'docker.io/library/busybox:1.37';

/** The first release's image for copying, which has no Node.js. The private node has its own build under this name. */
export const DEBIAN = 'docker.io/library/debian:12.11-slim';

/** Stands in for each of the KubeVirt CSI plugin's containers. It ignores its arguments, and answers the probe. */
export const CSI_STAND_IN = {
  image: 'localhost/stowage/csi-stand-in:local',
  from: BUSYBOX,
  instructions: [
    `ENTRYPOINT ${JSON.stringify(['sh', '-c', 'mkdir /www; touch /www/healthz; httpd -p 10300 -h /www; trap exit TERM; sleep 2147483647 & wait'])}`,
  ],
};

export const KUBECTL: Toolset<'kubectl'> = kubernetesPrograms('kubectl');

/** The umbrella chart's values that turn all six controllers on. */
export const EVERY_CONTROLLER = [
  ...CONTROLLER_NAMES.map((name) => `--set=${name}.enabled=true`),
  '--set=dws-clientmount.mode=acknowledge',
  // Both kinds of cluster have kubelets that sign their own certificates.
  '--set=volume-decorator.usage.kubelet.insecureTls=true',
  '--set=claim-autogrow.usage.kubelet.insecureTls=true',
];

export type Tool = (...args: string[]) => Promise<string>;

interface RealCluster {
  kubeconfig: string;
  kubectlPath: string;
  kubectl: Tool;
  helm: (version: Toolset<'helm'>) => Promise<Tool>;
}

/** The cluster that `onRealCluster` made for this process. Any other is refused: what follows installs and deletes. */
export async function realCluster(): Promise<RealCluster> {
  const kubeconfig = process.env['STOWAGE_KUBECONFIG'];
  if (!kubeconfig) throw new Error('Run this through `npm run e2e` or `npm start -- --node`');
  const home = dirname(kubeconfig);
  const env = { PATH: process.env['PATH'], HOME: home };
  // As a flag, since with a missing $KUBECONFIG both would try localhost:8080.
  const target = `--kubeconfig=${kubeconfig}`;
  const { kubectl } = await ensurePrograms(KUBECTL);
  // `helm dependency build` writes into a chart, so it gets a copy. Charts are named relative to it.
  const cwd = join(home, 'checkout');
  await cp(`${ROOT}charts`, join(cwd, 'charts'), { recursive: true });
  return {
    kubeconfig,
    kubectlPath: kubectl,
    kubectl: (...args) => execute(kubectl, [target, ...args], { env }),
    helm: async (version) => {
      const { helm } = await ensurePrograms(version);
      return (...args) => execute(helm, [target, ...args], { env, cwd });
    },
  };
}
