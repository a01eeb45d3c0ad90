import type { Download, Toolset } from './toolset.ts';

const VERSION = '1.34.3';
const ETCD = 'v3.6.5';

type Platform = Parameters<Toolset['downloads']>[0];

const CONDA_PACKAGES = { kubectl: 'kubernetes-client', kubelet: 'kubernetes-node' };

/** Programs of Kubernetes itself, such as `kubelet`, at the version of the local control plane. */
export function kubernetesPrograms<Name extends string>(...programs: Name[]): Toolset<Name> {
  const packageOf = (program: string): string =>
    (CONDA_PACKAGES as Record<string, string>)[program] ?? 'kubernetes-server';
  return {
    name: `${programs.join('+')}-${VERSION}`,
    programs,
    variable: 'STOWAGE_PROGRAMS',
    conda: [...new Set(programs.map((program) => `${packageOf(program)}=${VERSION}`))],
    downloads: ({ os, arch, env }) =>
      programs.map((program) => {
        if (os !== 'linux' && program !== 'kubectl')
          throw new Error(`Kubernetes publishes ${program} for Linux only`);
        const mirror = env['STOWAGE_KUBERNETES_MIRROR'] ?? 'https://dl.k8s.io/release';
        const url = `${mirror}/v${VERSION}/bin/${os}/${arch}/${program}`;
        return { program, url, checksums: `${url}.sha256` };
      }),
  };
}

function etcdDownload({ os, arch, env }: Platform): Download {
  const folder = `${env['STOWAGE_ETCD_MIRROR'] ?? 'https://github.com/etcd-io/etcd/releases/download'}/${ETCD}`;
  const release = `etcd-${ETCD}-${os}-${arch}`;
  return {
    program: 'etcd',
    url: `${folder}/${release}.tar.gz`,
    checksums: `${folder}/SHA256SUMS`,
    member: `${release}/etcd`,
  };
}

const kubernetes = kubernetesPrograms('kube-apiserver', 'kube-controller-manager', 'kubectl');

/** What `startCluster` needs. */
export const CONTROL_PLANE: Toolset<'etcd' | (typeof kubernetes.programs)[number]> = {
  ...kubernetes,
  name: `kubernetes-${VERSION}`,
  programs: ['etcd', ...kubernetes.programs],
  // conda-forge has no later etcd.
  conda: [...kubernetes.conda, 'etcd=3.4.16'],
  downloads: (platform) => [...kubernetes.downloads(platform), etcdDownload(platform)],
};

/** The path of each program of a control plane. */
export type Programs = Record<(typeof CONTROL_PLANE.programs)[number], string>;
