import { toolingOf, type ControllerName } from '../workspace.ts';
import type { Values } from './value.ts';

/** What sets one controller's chart apart. Its `templates/controller.yaml` turns the values into arguments. */
export interface ControllerChart {
  values: Values;
  /** For each set of roles that the chart can choose, the arguments of `rbac`. Default: one set, without any. */
  roles?: Record<string, string[]>;
  /** As `roles`, for pods that run on every node: with no election, and no `watchNamespaces`. */
  nodeRoles?: Record<string, string[]>;
  onInUmbrella?: boolean;
}

export async function chartOf(controller: ControllerName): Promise<ControllerChart> {
  return ((await import(toolingOf(controller, 'chart'))) as { chart: ControllerChart }).chart;
}
