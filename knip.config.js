const tests = 'test/*.{test,explore,check}.ts';

export default {
  ignoreExportsUsedInFile: { interface: true, type: true },
  ignoreBinaries: ['setpriv', 'kubectl', 'perl', 'blkid', 'blockdev'],
  workspaces: {
    '.': {
      entry: [
        'e2e/{main.ts,order.js,*.e2e.ts}',
        'e2e/jupyterhub/*.e2e.ts',
        'docs/guide/{src/main,test/*}.ts',
        'docs/examples/*/test.ts',
      ],
      // They are the published libraries', as a test checks.
      ignoreDependencies: [/^(?!@stowage)/],
    },
    'libs/*': { entry: ['src/copier/main.ts', tests, 'test/fixtures/*.ts'] },
    'packages/*': { entry: ['src/main.ts', 'tooling/*.ts', tests] },
    tools: {
      // The others are run by their path.
      entry: [
        'src/*/main.ts',
        'src/**/{floor,by-hand,guest,with-pods,locate-kind}.ts',
        tests,
        'test/package/types.ts',
      ],
    },
  },
};
