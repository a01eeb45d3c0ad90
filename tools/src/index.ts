// `@stowage/tools`: what a controller's package builds its chart, its demo and their tests with.
export { CHARTS, cloneCharts, type Clone } from './charts/clone.ts';
export { WATCH_NAMESPACES } from './charts/common-values.ts';
export type { ControllerChart } from './charts/controller-chart.ts';
export { usageRoles, usageValues } from './charts/usage-values.ts';
export { duration, integer, labels, list, NAMESPACE_PATTERN, text, toggle } from './charts/value.ts';
export type { Demo } from './demo/demo.ts';
export { HELM_3, HELM_4, PROMTOOL } from './toolsets.ts';
export { binOf, ROOT } from './workspace.ts';
