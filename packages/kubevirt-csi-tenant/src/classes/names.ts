import { isLabelKey, isLabelValue, isObjectName } from '@stowage/reconcile';
import { quoted } from '../wording.ts';

/** The name of an entry's class, and what is wrong with it. */
export function nameFor(
  chosen: string | undefined,
  infraField: string,
  infraName: string,
): { name: string; problems: string[] } {
  const name = chosen || `kubevirt-${infraName}`;
  if (!isObjectName(infraName))
    return { name, problems: [`${infraField} is not a valid name: ${quoted(infraName)}`] };
  const problem = chosen
    ? `name is not a valid name: ${quoted(name)}`
    : `${infraField} is too long: give a name`;
  return { name, problems: isObjectName(name) ? [] : [problem] };
}

export function checkLabels(labels: Record<string, string> = {}): string[] {
  return Object.entries(labels)
    .filter(([key, value]) => !isLabelKey(key) || !isLabelValue(value))
    .map(([key, value]) => `labels has an invalid label: ${quoted(`${key}=${value}`)}`);
}
