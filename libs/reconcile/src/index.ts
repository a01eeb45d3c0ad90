// Kinds
export * as Type from 'typebox';
export * from './kinds/builtin.ts';
export { conditionOf, conditionsStatus, type Condition } from './kinds/conditions.ts';
export { crdFor } from './kinds/crd.ts';
export { defineKind, type Kind, type ObjectOf } from './kinds/kind.ts';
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
  type Ref,
} from './kinds/object.ts';
export { LabelSelector, matchesLabels } from './kinds/selector.ts';

// Reading and writing
export { ApiError, hasCode, messageOf, NotServedError } from './client/errors.ts';
export { indexBy, type Index } from './cache/index-by.ts';
export { view, type Source, type View } from './cache/view.ts';
export type { Api, Patch } from './writes/api.ts';
export { ConflictError, TerminalError } from './writes/errors.ts';
export { addFinalizer, hasFinalizer, removeFinalizer } from './writes/finalizers.ts';
export { connect } from './writes/guarded-api.ts';
export { ownerMarks } from './writes/ownership.ts';
export { printable, printableJson } from './writes/text.ts';

// Controllers
export { can, type Access } from './controller/access.ts';
export type { Cache, Context } from './controller/context.ts';
export { defineKeyedController, type Controller, type Trigger } from './controller/controller.ts';
export type { Gauge } from './controller/gauges.ts';
export type { Log } from './controller/log.ts';
export { defineController, type ObjectContext, type OutcomeFor } from './controller/object-controller.ts';
export { failed, outcomeOfError, ready, stalled, waiting, type Outcome } from './controller/outcome.ts';

// Running
export { createLog } from './manager/logger.ts';
export { startManager, type Manager } from './manager/manager.ts';
export type { Operator } from './manager/options.ts';
export { rbacFor } from './manager/rbac.ts';

// The command line
export { defineCommand, type Command, type CommandContext, type Connection } from './cli/command.ts';
export { durationFlag } from './cli/duration.ts';
export { UsageError, type Flag, type Flags } from './cli/flags.ts';
export { labelSelector } from './cli/label-selector.ts';
export { main } from './cli/main.ts';
export { oneOf } from './cli/parsers.ts';
export { defineService, type ServiceDefinition } from './cli/service.ts';
export { table } from './cli/table.ts';
