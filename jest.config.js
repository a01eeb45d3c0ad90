const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  // Tests run on the libraries' source, so they need no build.
  testEnvironmentOptions: { customExportConditions: ['@stowage/source', 'node'] },
  globalSetup: '<rootDir>/tools/src/prebundle.ts',
  moduleNameMapper: {
    '^(@kubernetes/client-node|typebox|execa)$': '<rootDir>/node_modules/.cache/stowage/$1.mjs',
  },
  modulePathIgnorePatterns: ['<rootDir>/.nx/', '<rootDir>/.*/dist/types/'],
};

export default {
  // A ceiling for a hung test, not a measure of speed: an exploration is one test of many runs.
  testTimeout: 1_200_000,
  // Each file has a control plane of its own, and spends about half its time waiting for it.
  maxWorkers: 4,
  workerIdleMemoryLimit: '1GB',
  // The default of half a second is too short for a large worker to exit on a busy machine.
  workerGracefulExitTimeout: 5000,
  projects: [
    { ...shared, displayName: 'test', testMatch: ['<rootDir>/**/*.test.ts'] },
    { ...shared, displayName: 'explore', testMatch: ['<rootDir>/**/*.explore.ts'] },
    // What is shipped: the charts, the package and the workflow. These need more programs than `npm test` installs.
    { ...shared, displayName: 'check', testMatch: ['<rootDir>/**/*.check.ts'] },
    {
      ...shared,
      displayName: 'pods',
      testMatch: ['<rootDir>/e2e/**/*.e2e.ts', '!**/*-lvm.e2e.ts', '!**/jupyterhub.e2e.ts'],
    },
    { ...shared, displayName: 'jupyterhub', testMatch: ['<rootDir>/e2e/jupyterhub/jupyterhub.e2e.ts'] },
    { ...shared, displayName: 'lvm', testMatch: ['<rootDir>/e2e/**/*-lvm.e2e.ts'] },
  ],
};
