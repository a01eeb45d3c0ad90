// For other packages' tests.
export * from '../src/migrate/pods/manifests.ts';
