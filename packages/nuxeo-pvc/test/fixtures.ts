import { claimSpec, Site as AnySite } from '@stowage/claims/test/site.ts';
import { Nuxeo, type StorageEntry } from '../src/api.ts';
import { controllersFor } from '../src/controller.ts';

export const operator = () => ({
  name: 'stowage-nuxeo-pvc',
  controllers: controllersFor({ namespace: 'default' }),
});

export const binaries = (size: string | number = '1Gi'): StorageEntry => ({ storageType: 'Binaries', size });

/** A template entry for the claim `data`. */
export const data = (size = '1Gi', spec = {}, metadata = {}): StorageEntry => ({
  storageType: 'Data',
  size: 'not read',
  volumeClaimTemplate: { metadata: { name: 'data', ...metadata }, spec: claimSpec(size, spec) },
});

export const mounted = (claimName: string): StorageEntry => ({
  storageType: 'Connect',
  volumeSource: { persistentVolumeClaim: { claimName } },
});

export class Site extends AnySite {
  override kind = Nuxeo as never;

  /** Creates or updates the Nuxeo, with one node set. */
  override ask(storage: StorageEntry[], annotations: Record<string, string> = {}) {
    return this.askFor([{ name: 'web', replicas: 1, storage }], annotations);
  }

  askFor(nodeSets: Nuxeo['spec']['nodeSets'], annotations: Record<string, string> = {}) {
    return this.apply({ nodeSets }, annotations);
  }
}
