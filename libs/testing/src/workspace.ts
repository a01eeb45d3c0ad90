// `@stowage/testing`, for this repository: all of the public `stowage/testing`, and plumbing that is free to change.
export * from './index.ts';

export { execute } from './programs/execute.ts';
export { CONTROL_PLANE, kubernetesPrograms } from './programs/kubernetes.ts';
export { ensurePrograms } from './programs/programs.ts';
export { which } from './programs/which.ts';
export type { Toolset } from './programs/toolset.ts';
export { tetheredFolder } from './control-plane/tethered.ts';
