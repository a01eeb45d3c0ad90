import { classNameOf, satisfies, type ClaimSpec } from '@stowage/claims';
import { keyOf, PersistentVolume, PersistentVolumeClaim, type StorageClass } from '@stowage/reconcile';
import type { Survey } from '../survey.ts';
import { withTextSize } from './applied.ts';

/** So that whatever only time would tell is told now. */
const LONG_AGO = '1970-01-01T00:00:00Z';

/** The claims that applying would create, and what Kubernetes would then do with them. */
export class NewClaims {
  readonly keys = new Set<string>();
  readonly #survey: Survey;
  readonly #defaultClass: string | undefined;
  readonly #free: Set<PersistentVolume>;

  constructor(survey: Survey, classes: Iterable<StorageClass>, newVolumes: readonly PersistentVolume[]) {
    this.#survey = survey;
    // Of several, Kubernetes takes the newest.
    this.#defaultClass = [...classes]
      .filter(
        ({ metadata }) => metadata.annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true',
      )
      .sort((a, b) => Date.parse(b.metadata.creationTimestamp) - Date.parse(a.metadata.creationTimestamp))[0]
      ?.metadata.name;
    const volumes = [...survey.whole(PersistentVolume).values()];
    this.#free = new Set([...volumes.filter(({ status }) => status?.phase === 'Available'), ...newVolumes]);
  }

  /** Gives its spec as the server would store it. */
  add(manifest: PersistentVolumeClaim): ClaimSpec {
    const storageClassName = classNameOf(manifest) || (manifest.spec?.storageClassName ?? this.#defaultClass);
    const spec = { ...withTextSize(manifest).spec, storageClassName };
    const metadata = { ...manifest.metadata, creationTimestamp: LONG_AGO };
    const volume = [...this.#free].find((one) => fits(one, { metadata, spec }));
    if (volume) {
      this.#free.delete(volume);
      this.#survey.assume(PersistentVolume, { ...volume, status: { phase: 'Bound' } });
    }
    this.#survey.assume(PersistentVolumeClaim, {
      metadata,
      spec: { ...spec, volumeName: volume?.metadata.name ?? spec.volumeName },
      status: { phase: volume ? 'Bound' : 'Pending' },
    });
    this.keys.add(keyOf(metadata));
    return spec;
  }
}

function fits(volume: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  const { metadata, spec = {} } = claim;
  const { namespace, name } = volume.spec?.claimRef ?? {};
  const isMeant = name
    ? keyOf({ namespace, name }) === keyOf(metadata)
    : classNameOf(volume) === classNameOf(claim);
  return (
    isMeant && [undefined, '', volume.metadata.name].includes(spec.volumeName) && satisfies(volume, spec)
  );
}
