// Kinds
export * as Type from 'typebox';
export * from './kinds/builtin.ts';
export { conditionOf, conditionsStatus, type Condition } from './kinds/conditions.ts';
export { crdFor } from './kinds/crd.ts';
export { defineKind, type Column, type Kind, type KindDefinition, type ObjectOf } from './kinds/kind.ts';
export { isLabelKey, isLabelValue, isObjectName } from './kinds/names.ts';
export {
  controllerOf,
  essentialsOf,
  isTerminating,
  keyOf,
  refOf,
  timestamp,
  type KubeObject,
  type Manifest,
  type ObjectMeta,
  type OwnerReference,
  type Ref,
} from './kinds/object.ts';
export { LabelSelector, matchesLabels, type Selection } from './kinds/selector.ts';

// Reading and writing
export type { WatchEvent } from './client/client.ts';
export { ApiError, hasCode, messageOf, NotServedError } from './client/errors.ts';
export type { ClusterOptions } from './client/kubeconfig.ts';
export type { Peer, ReadOptions } from './client/read.ts';
export { indexBy, type Index } from './cache/index-by.ts';
export { view, type Source, type View, type ViewOptions } from './cache/view.ts';
export type { Api, ApplyOptions, ListOptions, Patch, StatusOf } from './writes/api.ts';
export { ConflictError, TerminalError } from './writes/errors.ts';
export type { Notice } from './writes/events.ts';
export { addFinalizer, hasFinalizer, removeFinalizer } from './writes/finalizers.ts';
export { connect } from './writes/guarded-api.ts';
export { claimantOf, ownerKeyOf, ownerMarks } from './writes/ownership.ts';
export { clipped, printable, printableJson, someOf } from './writes/text.ts';

// Controllers
export { can, type Access } from './controller/access.ts';
export type { ChildOptions, Children, Owned } from './controller/children.ts';
export type { Cache, Context } from './controller/context.ts';
export {
  defineKeyedController,
  type Controller,
  type ControllerOptions,
  type KeyedControllerOptions,
  type Trigger,
} from './controller/controller.ts';
export type { Gauge } from './controller/gauges.ts';
export type { Log } from './controller/log.ts';
export {
  defineController,
  type Finalizer,
  type ObjectContext,
  type ObjectControllerOptions,
  type OutcomeFor,
} from './controller/object-controller.ts';
export {
  failed,
  outcomeOfError,
  ready,
  stalled,
  waiting,
  type Outcome,
  type OutcomeDetails,
} from './controller/outcome.ts';

// Running
export type { ElectionOptions } from './manager/election.ts';
export { createLog, type LogOptions } from './manager/logger.ts';
export { startManager, type Manager } from './manager/manager.ts';
export type { ManagerOptions, Operator } from './manager/options.ts';
export { rbacFor } from './manager/rbac.ts';
export type { Snapshot, SnapshotOptions } from './manager/snapshot.ts';
export {
  defineCommand,
  type Command,
  type CommandContext,
  type CommandOptions,
  type Connection,
} from './cli/command.ts';
export { durationFlag, durationText, type DurationOptions } from './cli/duration.ts';
export { UsageError, type Flag, type Flags } from './cli/flags.ts';
export { labelSelector } from './cli/label-selector.ts';
export { namespaceName, objectRef, oneOf } from './cli/parsers.ts';
export { table } from './cli/table.ts';
export { main, type Program } from './cli/main.ts';
export { defineService, type Service, type ServiceOptions } from './cli/service.ts';
