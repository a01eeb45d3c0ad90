import type { Index, Kind, KubeObject, Manifest, Source } from '@stowage/reconcile';
import type { Tenant, Warning } from '../api.ts';
import type { Notes } from '../notes.ts';
import type { TenantContext } from '../tenant-context.ts';
import type { SettingRules } from './settings.ts';

/** One entry of the Tenant, read by itself. */
export interface Entry<T extends KubeObject> {
  /** Such as `spec.storageClasses[0]`. */
  path: string;
  /** What it states of the class, apart from the default annotation. */
  manifest: Manifest<T>;
  isDefault: boolean | undefined;
  /** With any, the entry is not acted on. */
  problems: string[];
  warnings: Warning[];
}

/** What sets StorageClasses and VolumeSnapshotClasses apart. All else about them is the same. */
export interface Family<T extends KubeObject> {
  /** The Tenant's list, such as `spec.storageClasses`. */
  path: string;
  kind: Kind<T>;
  source: Source<T>;
  /** Any of them makes a class the default. The first is the one that an entry sets. */
  defaultAnnotations: readonly [string, ...string[]];
  /** The Tenant's annotation with the settings that its entries do not state, for when a class must be made again. */
  keptAnnotation: string;
  rules: SettingRules;
  /** The objects that keep a class alive, by its name. */
  users: readonly Index[];
  entriesOf: (tenant: Tenant) => Entry<T>[];
  isOfDriver: (object: T) => boolean;
  /** Whether a default on this class competes with one on ours. */
  competes: (object: T) => boolean;
}

/** One reconcile of the classes of one family. */
export interface ClassContext<T extends KubeObject> extends TenantContext {
  family: Family<T>;
  entries: Entry<T>[];
  notes: Notes;
}
