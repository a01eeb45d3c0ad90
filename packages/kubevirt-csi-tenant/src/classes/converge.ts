import { someOf, stalled, type KubeObject } from '@stowage/reconcile';
import { dependentsOf } from '../dependents.ts';
import type { Result } from '../findings.ts';
import type { Notes } from '../notes.ts';
import type { TenantContext } from '../tenant-context.ts';
import { applyClass } from './apply.ts';
import { resolveConflicts } from './conflicts.ts';
import { demote, warnOfSeveralDefaults } from './default-class.ts';
import type { ClassContext, Family } from './family.ts';
import { HANDOVER } from './handover.ts';

/** Each entry has a result in the status, which has to fit into etcd. */
const MAX_ENTRIES = 250;

/** Makes the classes of one family follow the Tenant's entries. */
export async function convergeClasses<T extends KubeObject>(
  family: Family<T>,
  tenantPass: TenantContext,
  notes: Notes,
): Promise<void> {
  const { tenant, children, findings } = tenantPass;
  const entries = resolveConflicts(family.entriesOf(tenant));
  if (entries.length > MAX_ENTRIES)
    return findings.step(family.path, () => stalled('Invalid', `It has more than ${MAX_ENTRIES} entries`));

  const pass = { ...tenantPass, family, entries, notes };
  const resource = (name: string): string => `${family.kind.kind}/${name}`;
  // A bad entry still holds its name, so that a typing error costs no class.
  const named = new Set(entries.map(({ manifest }) => manifest.metadata.name));

  for (const object of children.list(family.source)) {
    const { name } = object.metadata;
    if (!named.has(name)) await findings.step(resource(name), () => retire(object, pass));
  }
  for (const entry of entries) {
    const { path, manifest, problems, warnings } = entry;
    for (const { reason, message } of warnings) findings.warn(reason, message);
    if (problems.length > 0) await findings.step(path, () => stalled('Invalid', problems.join('; ')));
    else await findings.step(resource(manifest.metadata.name), () => applyClass(entry, pass));
  }
  await notes.keepOnly(family.keptAnnotation, named);
  if (family.rules.immutable.length > 0) await notes.keepOnly(HANDOVER, named);
  warnOfSeveralDefaults(pass);
}

/** A claim whose class is gone cannot be expanded, so a class in use stays, though not as the default. */
async function retire<T extends KubeObject>(object: T, pass: ClassContext<T>): Promise<Result | undefined> {
  const { family, api } = pass;
  const users = await dependentsOf(object.metadata.name, family.users, pass);
  if (users.length === 0) {
    await api.delete(family.kind, object);
    return undefined;
  }
  await demote(object, pass);
  return { state: 'kept', reason: 'InUse', message: `Its entry is gone, but these use it: ${someOf(users)}` };
}
