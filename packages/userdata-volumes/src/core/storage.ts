// Whether a new claim would get storage that is already somebody's, and whether a volume has.
import { isProvisioned, sharesStorage, storageKeyOf } from '@stowage/claims';
import {
  indexBy,
  keyOf,
  PersistentVolume,
  stalled,
  StorageClass,
  waiting,
  type Cache,
  type Outcome,
  type Ref,
} from '@stowage/reconcile';
import { homeKeyOf } from './keys.ts';
import type { Pool } from './pool.ts';

const DEFAULT_CLASS = ['storageclass', 'storageclass.beta'].map((s) => `${s}.kubernetes.io/is-default-class`);
/** As in `${pvc.metadata.name}`, `${.PVC.namespace}` and `{{ .PVC.Name }}`. */
const PLACEHOLDER = /(?:\$\{|\{\{)\s*\.?pvc\.([^}]*?)\s*\}+/gi;

const volumesByStorage = indexBy(PersistentVolume, storageKeyOf);

/** Homes that Kubernetes would bind: by the claim that a restored one names, or by the class of a free one. */
const exposedHomes = indexBy(PersistentVolume, (volume) => {
  const { claimRef, storageClassName = '' } = volume.spec ?? {};
  if (homeKeyOf(volume) === undefined || claimRef?.uid) return undefined;
  return claimRef ? keyOf({ namespace: claimRef.namespace, name: claimRef.name ?? '' }) : storageClassName;
});

/** Volumes by their class and each ending of their path. A path that holds the volume's name is no other's. */
const volumesByFolder = indexBy(PersistentVolume, (volume) => {
  const path = storageKeyOf(volume);
  const names = path.includes(`/${volume.metadata.name}/`) ? [] : namesIn(path).slice(1);
  return names.map((_, i) => [volume.spec?.storageClassName, ...names.slice(i)].join('/'));
});

/** The other volumes that are the very same folder or disk. */
export function sameStorageAs(volume: PersistentVolume, cache: Cache): PersistentVolume[] {
  return cache
    .find(volumesByStorage, storageKeyOf(volume))
    .filter((other) => other.metadata.name !== volume.metadata.name && sharesStorage(volume, other));
}

/** Why a first claim of this name must not be made. Once it is, nothing can keep a pod from mounting it. */
export function conflictFor(claim: Ref, pool: Pool, cache: Cache): Outcome<never> | undefined {
  const classes = classesFor(pool, cache);
  const className = pool.claimTemplate.storageClassName ?? classes[0]?.metadata.name ?? '';
  const [exposed] = [keyOf(claim), className].flatMap((value) => cache.find(exposedHomes, value));
  if (exposed) {
    const message = `A new claim could bind volume ${exposed.metadata.name}, another user's home, until that is parked`;
    return waiting('HomeExposed', message);
  }

  // No driver's parameters need be known: one that spells the end of a volume's path is the one that chose it.
  const [occupant] = classes.flatMap(({ metadata, parameters = {} }) =>
    Object.values(parameters).flatMap((template) => {
      const path = filledIn(template, claim);
      return (
        cache
          .find(volumesByFolder, [metadata.name, ...namesIn(path)].join('/'))
          // A fixed path may be the share itself, of which someone has made a volume by hand.
          .filter((volume) => path !== template || isProvisioned(volume) || homeKeyOf(volume) !== undefined)
      );
    }),
  );
  if (!occupant) return undefined;
  return stalled(
    'StorageShared',
    `The class would give claim ${keyOf(claim)} the folder of volume ${occupant.metadata.name}. ` +
      "Ask under a claim name of this user's own, or use a class that names folders after volumes",
  );
}

/** The template's class, or else the default ones. */
export function classesFor(
  { claimTemplate: { storageClassName } }: Pick<Pool, 'claimTemplate'>,
  cache: Cache,
): StorageClass[] {
  return cache
    .list(StorageClass)
    .filter(({ metadata: { name, annotations } }) =>
      storageClassName === undefined
        ? DEFAULT_CLASS.some((key) => annotations?.[key] === 'true')
        : name === storageClassName,
    );
}

/** A first claim has none of the labels and annotations that a template may also name. */
function filledIn(template: string, claim: Ref): string {
  return template.replace(PLACEHOLDER, (_, path: string) => {
    const field = path.toLowerCase().replace(/^metadata\./, '');
    return field === 'name' || field === 'namespace' ? (claim[field] ?? '') : '';
  });
}

function namesIn(path: string): string[] {
  return path.split(/[\s/]+/).filter(Boolean);
}
