import type { Toolset } from '@stowage/testing';

function helm(version: string): Toolset<'helm'> {
  return {
    name: `helm-${version}`,
    programs: ['helm'],
    variable: `STOWAGE_HELM_${version.charAt(0)}`,
    conda: [`kubernetes-helm=${version}`],
    downloads: ({ os, arch }) => {
      const url = `https://get.helm.sh/helm-v${version}-${os}-${arch}.tar.gz`;
      return [{ program: 'helm', url, checksums: `${url}.sha256sum`, member: `${os}-${arch}/helm` }];
    },
  };
}

export const HELM_3 = helm('3.19.0');
export const HELM_4 = helm('4.2.0');

export const KIND: Toolset<'kind'> = {
  name: 'kind-0.31.0',
  programs: ['kind'],
  variable: 'STOWAGE_KIND',
  conda: ['kubernetes-kind=0.31.0'],
  downloads: ({ os, arch }) => {
    const url = `https://github.com/kubernetes-sigs/kind/releases/download/v0.31.0/kind-${os}-${arch}`;
    return [{ program: 'kind', url, checksums: `${url}.sha256sum` }];
  },
};

export const PROMTOOL: Toolset<'promtool'> = {
  name: 'promtool-3.5.0',
  programs: ['promtool'],
  variable: 'STOWAGE_PROMTOOL',
  conda: [],
  downloads: ({ os, arch }) => {
    const folder = 'https://github.com/prometheus/prometheus/releases/download/v3.5.0';
    const release = `prometheus-3.5.0.${os}-${arch}`;
    return [
      {
        program: 'promtool',
        url: `${folder}/${release}.tar.gz`,
        checksums: `${folder}/sha256sums.txt`,
        member: `${release}/promtool`,
      },
    ];
  },
};

export const ACTIONLINT: Toolset<'actionlint'> = {
  name: 'actionlint-1.7.12',
  programs: ['actionlint'],
  variable: 'STOWAGE_ACTIONLINT',
  conda: ['actionlint=1.7.12'],
  downloads: ({ os, arch }) => {
    const release = 'https://github.com/rhysd/actionlint/releases/download/v1.7.12/actionlint_1.7.12';
    return [
      {
        program: 'actionlint',
        url: `${release}_${os}_${arch}.tar.gz`,
        checksums: `${release}_checksums.txt`,
        member: 'actionlint',
      },
    ];
  },
};
