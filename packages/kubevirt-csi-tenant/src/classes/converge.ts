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
  tenantContext: TenantContext,
  notes: Notes,
): Promise<void> {
  const { tenant, children, findings } = tenantContext;
  const entries = resolveConflicts(family.entriesOf(tenant));
  if (entries.length > MAX_ENTRIES)
    return findings.step(family.path, () => stalled('Invalid', `It has more than ${MAX_ENTRIES} entries`));

  const context = { ...tenantContext, family, entries, notes };
  const resource = (name: string): string => `${family.kind.kind}/${name}`;
  // A bad entry still holds its name, so that a typing error costs no class.
  const named = new Set(entries.map(({ manifest }) => manifest.metadata.name));

  for (const object of children.list(family.source)) {
    const { name } = object.metadata;
    if (!named.has(name)) await findings.step(resource(name), () => retire(object, context));
  }
  for (const entry of entries) {
    const { path, manifest, problems, warnings } = entry;
    for (const { reason, message } of warnings) findings.warn(reason, message);
    if (problems.length > 0) await findings.step(path, () => stalled('Invalid', problems.join('; ')));
    else await findings.step(resource(manifest.metadata.name), () => applyClass(entry, context));
  }
  await notes.keepOnly(family.keptAnnotation, named);
  if (family.rules.immutable.length > 0) await notes.keepOnly(HANDOVER, named);
  warnOfSeveralDefaults(context);
}

/** A claim whose class is gone cannot be expanded, so a class in use stays, though not as the default. */
async function retire<T extends KubeObject>(
  object: T,
  context: ClassContext<T>,
): Promise<Result | undefined> {
  const { family, api } = context;
  const users = await dependentsOf(object.metadata.name, family.users, context);
  if (users.length === 0) {
    await api.delete(family.kind, object);
    return undefined;
  }
  await demote(object, context);
  return { state: 'kept', reason: 'InUse', message: `Its entry is gone, but these use it: ${someOf(users)}` };
}
