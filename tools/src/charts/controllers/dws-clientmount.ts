import { WATCH_NAMESPACES } from '../common-values.ts';
import { text } from '../value.ts';
import type { ControllerChart } from './chart.ts';

export const dwsClientmount: ControllerChart = {
  values: {
    mode: text('Required. `acknowledge` reports mounts as ready without making them.', '', {
      enum: ['', 'acknowledge'],
    }),
    namespacePrefix: text('Serve the namespaces whose names start with this.', 'compute', { minLength: 1 }),
    watchNamespaces: WATCH_NAMESPACES,
  },
  roles: { acknowledge: ['acknowledge'] },
};
