export { startCluster, type Cluster, type ClusterSetup } from './control-plane/cluster.ts';
export { actionsOn } from './control-plane/actions.ts';
export { eventually, type EventuallyOptions } from './control-plane/eventually.ts';
export type { Tethered } from './control-plane/tethered.ts';

export type { Disks } from './provisioner/disks.ts';
export { startProvisioner } from './provisioner/provisioner.ts';
export { LOCAL_PROVISIONER } from './provisioner/volumes.ts';

export { startProxy, type Fault, type FaultProxy, type RequestFilter } from './faults/proxy.ts';
export { describeRequest, type SeenRequest } from './faults/request.ts';
export { restore, type RestoreOptions } from './faults/restore.ts';

export { explore, type Exploration } from './explorer/explore.ts';
export type { Invariant, RestoreScenario, Scenario, Stage, World } from './explorer/scenario.ts';
