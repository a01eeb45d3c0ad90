import type { KubeObject, Manifest, Ref } from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import { objectIn } from '../notes.ts';
import { quoted } from '../wording.ts';

/** On a class: the settings that its entry stated when the class was last written. */
export const STATED = 'stowage.dev/stated-settings';
const PARAMETER = 'parameters.';

/** A class without its metadata. Each parameter is a setting of its own, such as `parameters.bus`. */
export type Settings = Record<string, unknown>;

/** What is known of one kind's settings. */
export interface SettingRules {
  /** For what neither the entry nor the class says. */
  defaults: Settings;
  /** Values that cannot work, and so are never kept. */
  broken: Settings;
  /** The fields whose change takes a replacement. */
  immutable: readonly string[];
}

export function settingsOf(object: object): Settings {
  const { parameters = {} } = object as { parameters?: object };
  const fields = Object.entries(object).filter(
    ([name]) => !['apiVersion', 'kind', 'metadata', 'parameters'].includes(name),
  );
  const all = [
    ...fields,
    ...Object.entries(parameters).map(([name, value]) => [PARAMETER + name, value as unknown]),
  ];
  return only(Object.fromEntries(all) as Settings, (_, value) => value !== undefined);
}

/** What the class has, though no entry asked for it. A setting that the entry has just dropped is not among it. */
export function keptSettings(
  live: KubeObject,
  stated: Settings,
  { defaults, broken }: SettingRules,
): Settings {
  const replaceable = [defaults, broken, statedOn(live)];
  return only(
    settingsOf(live),
    (name, value) => !(name in stated) && !replaceable.some((other) => isDeepStrictEqual(other[name], value)),
  );
}

/** Immutable settings that were asked for already, and came out otherwise. A replacement would fare no better. */
export function forcedSettings(live: KubeObject, stated: Settings, { immutable }: SettingRules): Settings {
  const [asked, found] = [statedOn(live), settingsOf(live)];
  const names = Object.keys(stated).filter(
    (name) => immutable.some((field) => name.startsWith(field)) && asked[name] === stated[name],
  );
  return Object.fromEntries(names.map((name) => [name, found[name]]));
}

export function manifestOf<T extends KubeObject>(metadata: Ref, settings: Settings): Manifest<T> {
  const parameters = Object.entries(only(settings, (name) => name.startsWith(PARAMETER)));
  return {
    ...only(settings, (name) => !name.startsWith(PARAMETER)),
    parameters: Object.fromEntries(parameters.map(([name, value]) => [name.slice(PARAMETER.length), value])),
    metadata,
  } as unknown as Manifest<T>;
}

/** Says where the class departs from what was stated, as in `reclaimPolicy is "Retain" and not "Delete"`. */
export function departures(stated: unknown, found: unknown, path: string[] = []): string[] {
  if (stated === undefined || isDeepStrictEqual(stated, found)) return [];
  if (typeof stated !== 'object' || stated === null || Array.isArray(stated))
    return [
      `${path.join('.')} is ${found === undefined ? 'missing' : quoted(found)} and not ${quoted(stated)}`,
    ];
  return Object.entries(stated).flatMap(([name, value]) =>
    departures(value, (found as Settings | undefined)?.[name], [...path, name]),
  );
}

function statedOn({ metadata }: KubeObject): Settings {
  return objectIn(metadata.annotations?.[STATED]);
}

function only(settings: Settings, keep: (name: string, value: unknown) => boolean): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([name, value]) => keep(name, value)));
}
