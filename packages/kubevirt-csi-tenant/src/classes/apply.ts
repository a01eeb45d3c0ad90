import { isTerminating, ready, stalled, waiting, type KubeObject, type Manifest } from '@stowage/reconcile';
import { Tenant } from '../api.ts';
import { resultOfApplied, type Result } from '../findings.ts';
import { quoted } from '../wording.ts';
import { demote, demoteRivals } from './default-class.ts';
import type { ClassContext, Entry } from './family.ts';
import { deliverMarks, saveMarks } from './handover.ts';
import { recorded, withdrawal } from './metadata.ts';
import {
  departures,
  forcedSettings,
  keptSettings,
  manifestOf,
  settingsOf,
  type Settings,
} from './settings.ts';

/** Makes one class follow its entry. */
export async function applyClass<T extends KubeObject>(
  entry: Entry<T>,
  context: ClassContext<T>,
): Promise<Result> {
  const { family, cache, api, children } = context;
  const { kind, source, defaultAnnotations } = family;
  if (!cache.isServed(source))
    return waiting('CRDMissing', `The CRD ${kind.plural}.${kind.group} is not installed`);

  const title = entry.isDefault === undefined ? {} : { [defaultAnnotations[0]]: String(entry.isDefault) };
  const stated = recorded<T>(entry.manifest, title);
  const { name } = stated.metadata;
  const ours = children.list(source).find(({ metadata }) => metadata.name === name);
  const withdrawn = ours && withdrawal(ours.metadata, stated.metadata);
  if (withdrawn) await api.patch<KubeObject>(kind, ours, { metadata: withdrawn });
  if (entry.isDefault) await demoteRivals(name, context);

  const object = await write(stated, entry.path, context);
  // Another annotation than ours may hold the title.
  if (entry.isDefault === false) await demote(object, context);
  return resultOf(object, stated, entry.path, context);
}

/** Writes what the entry states over what the class has, or had when it was last seen. */
async function write<T extends KubeObject>(
  manifest: Manifest<T>,
  path: string,
  context: ClassContext<T>,
): Promise<T> {
  const { family, tenant, cache, children, notes, event } = context;
  const { kind, source, rules, keptAnnotation } = family;
  const { name } = manifest.metadata;
  const stated = settingsOf(manifest);
  const remember = (object: T): Promise<void> => {
    const kept = keptSettings(object, stated, rules);
    return notes.set(keptAnnotation, name, Object.keys(kept).length > 0 ? kept : undefined);
  };
  const replace = async (old: T): Promise<void> => {
    await remember(old);
    await saveMarks(old, notes);
    const message = `Replacing ${kind.kind} ${name}, which differs from ${path} in an immutable field. Existing volumes stay as they are`;
    event(Tenant, tenant, { type: 'Normal', reason: 'ReplacingClass', message });
  };

  const live = cache.get(source, { name });
  const settings: Settings = {
    ...rules.defaults,
    ...(live ? keptSettings(live, stated, rules) : notes.get(keptAnnotation, name)),
    ...stated,
    ...(live && forcedSettings(live, stated, rules)),
  };
  const replaceable = rules.immutable.length > 0;
  const object = await children.apply<T>(kind, manifestOf<T>(manifest.metadata, settings), {
    adopt: family.isOfDriver,
    replace: replaceable && replace,
  });
  await remember(object);
  return replaceable ? deliverMarks(object, context) : object;
}

function resultOf<T extends KubeObject>(
  object: T,
  stated: Manifest<T>,
  path: string,
  { family }: ClassContext<T>,
): Result {
  if (isTerminating(object)) return resultOfApplied(object);
  const overridden = departures(stated, object).join(', ');
  if (overridden) {
    const advice = `Make ${path} agree, or end that and delete the class`;
    return stalled(
      'Overridden',
      `${overridden}: something changes it, such as a mutating webhook. ${advice}`,
    );
  }
  const kept = Object.entries(keptSettings(object, settingsOf(stated), family.rules))
    .map(([name, value]) => `${name} ${quoted(value)}`)
    .join(', ');
  return ready({ message: kept && `Keeps what ${path} does not state: ${kept}` });
}
