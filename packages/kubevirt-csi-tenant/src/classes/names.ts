import { quoted } from '../wording.ts';

const SUBDOMAIN = /^[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;
const LABEL_PART = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;

const isSubdomain = (name: string): boolean => name.length <= 253 && SUBDOMAIN.test(name);

/** The name of an entry's class, and what is wrong with it. */
export function nameFor(
  chosen: string | undefined,
  infraField: string,
  infraName: string,
): { name: string; problems: string[] } {
  const name = chosen || `kubevirt-${infraName}`;
  if (!isSubdomain(infraName))
    return { name, problems: [`${infraField} is not a valid name: ${quoted(infraName)}`] };
  const problem = chosen
    ? `name is not a valid name: ${quoted(name)}`
    : `${infraField} is too long: give a name`;
  return { name, problems: isSubdomain(name) ? [] : [problem] };
}

export function checkLabels(labels: Record<string, string> = {}): string[] {
  return Object.entries(labels)
    .filter(([key, value]) => !isLabelKey(key) || (value !== '' && !LABEL_PART.test(value)))
    .map(([key, value]) => `labels has an invalid label: ${quoted(`${key}=${value}`)}`);
}

function isLabelKey(key: string): boolean {
  const slash = key.indexOf('/');
  return LABEL_PART.test(key.slice(slash + 1)) && (slash < 0 || isSubdomain(key.slice(0, slash)));
}
