import type { Index, Kind, KubeObject, Manifest, Source } from '@stowage/reconcile';
import type { Tenant, Warning } from '../api.ts';

/** One entry of the Tenant, read by itself. */
export interface Entry<T extends KubeObject> {
  /** Such as `spec.storageClasses[0]`. */
  path: string;
  /** The class, without its default annotation. */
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
  defaultAnnotation: string;
  /** Whether some fields are immutable, so that a change may take a replacement. */
  replaceable: boolean;
  /** The objects that keep a class alive, by its name. */
  users: readonly Index[];
  entriesOf: (tenant: Tenant) => Entry<T>[];
  isOfDriver: (object: T) => boolean;
  /** Whether a default on this class competes with one on ours. */
  competes: (object: T) => boolean;
}
