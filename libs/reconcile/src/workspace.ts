// `@stowage/reconcile`, for this repository: all of the public `stowage/reconcile`, and parts that are free to change.
export * from './index.ts';

export { apiVersionOf, type Column } from './kinds/kind.ts';
export { isLabelKey, isLabelValue, isNamespaceName, isObjectName } from './kinds/names.ts';
export type { ManagedFields, OwnerReference } from './kinds/object.ts';
export { meets } from './kinds/selector.ts';
export { validator } from './kinds/validator.ts';
export { describeTarget, type Target } from './client/call.ts';
export type { WatchEvent } from './client/client.ts';
export type { Peer, ReadOptions } from './client/read.ts';
export { documentsIn } from './client/yaml-file.ts';
export type { ListOptions, StatusOf } from './writes/api.ts';
export type { Notice } from './writes/events.ts';
export { claimantOf, OWNER_ANNOTATION, ownerKeyOf } from './writes/ownership.ts';
export { clipped, quoted, someOf } from './writes/text.ts';
export type { OutcomeDetails } from './controller/outcome.ts';
export type { ManagerOptions } from './manager/options.ts';
export type { Snapshot } from './manager/snapshot.ts';
export { durationText, secondsIn } from './cli/duration.ts';
export { namespaceName, objectRef } from './cli/parsers.ts';
export { poll, retryOnConflict, unlessConflict } from './cli/poll.ts';
export { paint, type Cell, type Style } from './cli/table.ts';
