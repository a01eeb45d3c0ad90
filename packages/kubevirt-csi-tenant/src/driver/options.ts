import { bytesOf } from '@stowage/claims';
import type { Flag } from '@stowage/reconcile';
import { posix } from 'node:path';
import type { PluginOptions } from '../api.ts';
import { checkChoice, quoted } from '../wording.ts';

export const DEFAULT_REGISTRY = 'quay.io';

const REGISTRY = /^([a-z\d]([a-z\d.-]*[a-z\d])?|\[[a-f\d:]+\])(:\d+)?(\/[a-z\d][\w.-]*)*$/i;

export const registryFlag: Flag<string> = {
  description: "registry of the plugin's default images",
  placeholder: 'host',
  default: DEFAULT_REGISTRY,
  parse: parseRegistry,
};

/** Installers pass an empty one for the default. */
export function parseRegistry(text: string): string {
  const registry = text.trim().replace(/\/+$/, '') || DEFAULT_REGISTRY;
  if (!REGISTRY.test(registry)) throw new RangeError('Expected HOST[:PORT][/PATH], without a scheme.');
  return registry;
}

/** What the server would accept though it cannot work, or would refuse without naming the field. */
export function problemsOf(options: PluginOptions): string[] {
  const { imagePullPolicy, kubeletDir } = options;
  const containers = (['driver', 'registrar', 'livenessProbe'] as const).flatMap((container) => {
    const { image = '', resources = {} } = options[container] ?? {};
    const quantities = (['requests', 'limits'] as const).flatMap((part) =>
      Object.entries(resources[part] ?? {})
        .filter(([, value]) => !isQuantity(value))
        .map(([name, value]) => `${container}.resources.${part}.${name} is not a quantity: ${quoted(value)}`),
    );
    return [...(/\s/.test(image) ? [`${container}.image must not contain white space`] : []), ...quantities];
  });
  return [
    ...checkChoice('imagePullPolicy', imagePullPolicy, ['Always', 'IfNotPresent', 'Never']),
    ...(kubeletDir && !/^\/[^/]/.test(posix.normalize(kubeletDir))
      ? [`kubeletDir must be an absolute path below /, not ${quoted(kubeletDir)}`]
      : []),
    ...containers,
  ].map((problem) => `spec.nodePlugin.${problem}`);
}

function isQuantity(value: unknown): boolean {
  return (typeof value === 'string' || typeof value === 'number') && (bytesOf(value) ?? -1n) >= 0n;
}
