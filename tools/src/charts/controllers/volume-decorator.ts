import { WATCH_NAMESPACES } from '../common-values.ts';
import type { ControllerChart } from './chart.ts';

export const volumeDecorator: ControllerChart = {
  values: { watchNamespaces: WATCH_NAMESPACES },
  onInUmbrella: true,
};
