import { sizeProblem } from '@stowage/claims';
import { TerminalError, type PersistentVolumeClaim, type StorageClass } from '@stowage/reconcile';

/** A class's parameters: the habits of real drivers that its volumes take on. */
export interface Parameters {
  folder?: string;
  furnished?: 'true' | 'false';
  csi?: 'true' | 'false';
  detachSeconds?: string;
  minSize?: string;
  maxSize?: string;
  maxNodeSize?: string;
  expansion?: 'controller' | 'node';
  topology?: 'node' | 'zone';
}

type Check = (value: string) => string | undefined;

const PLACEHOLDER = /\$\{pvc\.(namespace|name)\}/g;

const oneOf =
  (...choices: string[]): Check =>
  (value) =>
    choices.includes(value) ? undefined : `is ${JSON.stringify(value)}, but must be ${choices.join(' or ')}`;

const folderProblem: Check = (template) =>
  template
    .replace(PLACEHOLDER, 'x')
    .split('/')
    .every((segment) => /^\w[\w.-]*$/.test(segment))
    ? undefined
    : `is ${JSON.stringify(template)}, but must be a relative path of plain names, \${pvc.namespace} and \${pvc.name}`;

const secondsProblem: Check = (value) =>
  /^\d{1,6}$/.test(value)
    ? undefined
    : `is ${JSON.stringify(value)}, but must be a whole number below a million`;

const CHECKS = new Map<string, Check>(
  Object.entries({
    folder: folderProblem,
    furnished: oneOf('true', 'false'),
    csi: oneOf('true', 'false'),
    detachSeconds: secondsProblem,
    minSize: sizeProblem,
    maxSize: sizeProblem,
    maxNodeSize: sizeProblem,
    expansion: oneOf('controller', 'node'),
    topology: oneOf('node', 'zone'),
  } satisfies Record<keyof Parameters, Check>),
);

/** Throws for a parameter that is unknown or malformed. */
export function parametersOf({ metadata, parameters = {} }: StorageClass): Parameters {
  const unknown: Check = () => `is unknown; there are ${[...CHECKS.keys()].join(', ')}`;
  for (const [key, value] of Object.entries(parameters)) {
    // Kubernetes reserves these for the sidecars, so no driver sees them.
    if (key.startsWith('csi.storage.k8s.io/')) continue;
    const problem = (CHECKS.get(key) ?? unknown)(value);
    if (problem) {
      throw new TerminalError(
        'InvalidParameter',
        `Parameter ${key} of StorageClass ${metadata.name} ${problem}`,
      );
    }
  }
  return parameters;
}

export function folderFor(template: string, { metadata }: PersistentVolumeClaim): string {
  return template.replace(PLACEHOLDER, (_, field: 'namespace' | 'name') => metadata[field] ?? '');
}
