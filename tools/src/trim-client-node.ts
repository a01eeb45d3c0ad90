import type { Plugin } from 'esbuild';

/**
 * Keeps only `KubeConfig` of `@kubernetes/client-node`, without what it imports for typed clients, proxies and
 * OIDC, which we never ask of it. The rest would be two fifths of each bundle, to be parsed at every start.
 */
export const trimClientNode: Plugin = {
  name: 'trim-client-node',
  setup(build) {
    build.onResolve({ filter: /^@kubernetes\/client-node$/ }, ({ path, kind, resolveDir }) =>
      build.resolve(`${path}/dist/config.js`, { kind, resolveDir }),
    );
    build.onResolve(
      { filter: /^(node-fetch|hpagent|openid-client|\.\/gen\/index\.js)$/ },
      ({ path, importer }) =>
        importer.includes('/client-node/dist/') ? { path, namespace: 'left-out' } : undefined,
    );
    // By name, so that the build fails if a new version imports anything more from them.
    build.onLoad({ filter: /^/, namespace: 'left-out' }, () => ({
      contents:
        'export let Headers, createConfiguration, ServerConfiguration, HttpProxyAgent, HttpsProxyAgent, discovery, refreshTokenGrant;',
    }));
  },
};
