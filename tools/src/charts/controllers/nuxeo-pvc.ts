import { WATCH_NAMESPACES } from '../common-values.ts';
import type { ControllerChart } from './chart.ts';

export const nuxeoPvc: ControllerChart = { values: { watchNamespaces: WATCH_NAMESPACES } };
