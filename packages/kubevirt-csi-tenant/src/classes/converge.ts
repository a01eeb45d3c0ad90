import { someOf, stalled, waiting, type KubeObject } from '@stowage/reconcile';
import { Tenant } from '../api.ts';
import { dependentsOf } from '../dependents.ts';
import { resultOfApplied, type Result } from '../findings.ts';
import type { Pass } from '../pass.ts';
import { arbitrate } from './arbitrate.ts';
import type { Entry, Family } from './family.ts';
import { Handover } from './handover.ts';
import { managedKeys, recorded, withdrawal } from './metadata.ts';

/** Each entry has a result in the status, which has to fit into etcd. */
const MOST_ENTRIES = 250;

interface ClassPass<T extends KubeObject> extends Pass {
  family: Family<T>;
  entries: Entry<T>[];
  handover: Handover | undefined;
}

/** Makes the classes of one family follow the Tenant's entries. */
export async function convergeClasses<T extends KubeObject>(
  family: Family<T>,
  tenantPass: Pass,
): Promise<void> {
  const { tenant, api, children, findings } = tenantPass;
  const entries = arbitrate(family.entriesOf(tenant));
  if (entries.length > MOST_ENTRIES)
    return findings.step(family.path, () => stalled('Invalid', `It has more than ${MOST_ENTRIES} entries`));

  const handover = family.replaceable ? new Handover(api, tenant) : undefined;
  const pass = { ...tenantPass, family, entries, handover };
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
    else await findings.step(resource(manifest.metadata.name), () => converge(entry, pass));
  }
  await handover?.keepOnly(named);
  warnOfSeveralDefaults(pass);
}

/** A claim whose class is gone cannot be expanded, so a class in use stays, though not as the default. */
async function retire<T extends KubeObject>(object: T, pass: ClassPass<T>): Promise<Result | undefined> {
  const { family, api } = pass;
  const users = await dependentsOf(object.metadata.name, family.users, pass);
  if (users.length === 0) {
    await api.delete(family.kind, object);
    return undefined;
  }
  if (isDefault(object, family)) await demote(object, pass);
  return { state: 'kept', reason: 'InUse', message: `Its entry is gone, but these use it: ${someOf(users)}` };
}

async function converge<T extends KubeObject>(entry: Entry<T>, pass: ClassPass<T>): Promise<Result> {
  const { family, tenant, cache, api, children, handover, event } = pass;
  const { kind, source, defaultAnnotation } = family;
  if (!cache.isServed(source))
    return waiting('CRDMissing', `The CRD ${kind.plural}.${kind.group} is not installed`);

  const title = entry.isDefault === undefined ? {} : { [defaultAnnotation]: String(entry.isDefault) };
  const manifest = recorded<T>(entry.manifest, title);
  const { name } = manifest.metadata;
  const ours = children.list(source).find(({ metadata }) => metadata.name === name);
  const withdrawn = ours && withdrawal(ours.metadata, manifest.metadata);
  if (withdrawn) await api.patch<KubeObject>(kind, ours, { metadata: withdrawn });
  if (entry.isDefault) await demoteRivals(name, pass);

  const replace = async (old: T): Promise<void> => {
    await handover?.save(old);
    const message = `Replacing ${kind.kind} ${name}, which differs from ${entry.path} in an immutable field. Existing volumes stay as they are`;
    event(Tenant, tenant, { type: 'Normal', reason: 'ReplacingClass', message });
  };
  const object = await children.apply<T>(kind, manifest, {
    adopt: family.isOfDriver,
    replace: family.replaceable && replace,
  });
  await handover?.deliver(kind, object);
  return resultOfApplied(object);
}

/** Takes the title from those of our classes that a bad entry or a failed step has left with it. */
async function demoteRivals<T extends KubeObject>(chosen: string, pass: ClassPass<T>): Promise<void> {
  const { family, entries, children } = pass;
  for (const object of children.list(family.source)) {
    const { metadata } = object;
    const entry = entries.find(({ manifest }) => manifest.metadata.name === metadata.name);
    const setByTenant = managedKeys(metadata, 'annotations').includes(family.defaultAnnotation);
    const setByHand = entry && entry.isDefault === undefined && !setByTenant;
    if (metadata.name !== chosen && isDefault(object, family) && !setByHand) await demote(object, pass);
  }
}

async function demote<T extends KubeObject>(object: T, { family, api }: ClassPass<T>): Promise<void> {
  const annotations = { [family.defaultAnnotation]: 'false' };
  await api.patch<KubeObject>(family.kind, object, { metadata: { annotations } });
}

function warnOfSeveralDefaults<T extends KubeObject>({
  family,
  cache,
  children,
  findings,
}: ClassPass<T>): void {
  if (!children.list(family.source).some((object) => isDefault(object, family))) return;
  const defaults = cache
    .list(family.source)
    .filter((object) => family.competes(object) && isDefault(object, family));
  const names = someOf(defaults.map(({ metadata }) => metadata.name));
  if (defaults.length > 1)
    findings.warn('SeveralDefaults', `More than one ${family.kind.kind} is the default: ${names}`);
}

function isDefault<T extends KubeObject>({ metadata }: T, { defaultAnnotation }: Family<T>): boolean {
  return metadata.annotations?.[defaultAnnotation] === 'true';
}
