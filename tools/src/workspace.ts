import { fileURLToPath } from 'node:url';

/** The checkout. `tools/src` and `tools/dist` are equally deep in it. */
export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Each controller's folder in `packages/`, with the arguments that choose its mode in the demo and the tests. */
export const CONTROLLERS = {
  'userdata-volumes': [],
  'nuxeo-pvc': [],
  'kubevirt-csi-tenant': [],
  'volume-decorator': [],
  'dws-clientmount': ['acknowledge'],
  'claim-autogrow': [],
} as const;

export type ControllerName = keyof typeof CONTROLLERS;

export const CONTROLLER_NAMES = Object.keys(CONTROLLERS) as ControllerName[];

/** The controller's bundle, once `npm run build` has run. */
export function binOf(controller: ControllerName): string {
  return `${ROOT}packages/${controller}/dist/stowage-${controller}.js`;
}

/** A module in which the controller's package states its chart's values, or its demo. */
export function toolingOf(controller: ControllerName, part: 'chart' | 'demo'): string {
  return `${ROOT}packages/${controller}/tooling/${part}.ts`;
}

export const PLUGIN = `${ROOT}packages/kubectl-stowage/dist/kubectl-stowage.js`;
