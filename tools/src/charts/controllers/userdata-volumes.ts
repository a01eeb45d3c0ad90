import type { ControllerChart } from './chart.ts';

export const userdataVolumes: ControllerChart = { values: {} };
