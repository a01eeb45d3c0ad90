import {
  asClaimUser,
  ClaimUsers,
  classNameOf,
  isLarger,
  ResourceQuota,
  sizeOf,
  Workloads,
  type Workload,
} from '@stowage/claims';
import {
  controllerOf,
  Deployment,
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
  StorageClass,
  timestamp,
  type Kind,
  type KubeObject,
  type View,
} from '@stowage/reconcile';
import type { Finding } from '../../api.ts';
import { short } from '../../decisions/text.ts';
import { Classes } from '../../facts/storage-class.ts';
import { Volumes } from '../../facts/volume.ts';
import { findingsIn, type Located, type Report } from '../report.ts';
import { Quotas, type Survey } from '../survey.ts';
import { applied, claimsOf, withReplicas, withStrategy, withTextSize } from './applied.ts';
import { Demands } from './demands.ts';
import type { Manifest } from './manifests.ts';
import { NewClaims } from './new-claims.ts';
import { claimChangeRefused, templateChangeRefused } from './refusals.ts';

/** Every new claim waits for a while. */
const ORDINARY = ['WaitingForPod', 'WaitingForScheduler', 'WaitingForProvisioner', 'WaitingForSource'];

/** Puts manifests into a survey as if they were applied, so that the usual rules judge the result. */
export class Preview {
  /** The claims that the manifests make or name. */
  readonly keys = new Set<string>();
  readonly #survey: Survey;
  readonly #now = timestamp();
  readonly #classes: Map<string, StorageClass>;
  readonly #newClaims: NewClaims;
  readonly #refusals: Located[] = [];
  readonly #demands = new Demands();

  constructor(survey: Survey, manifests: readonly Manifest[]) {
    this.#survey = survey;
    this.#classes = new Map(survey.whole(StorageClass));
    // What `kubectl get` prints includes the pods and ReplicaSets that Kubernetes made.
    const all = <T extends KubeObject>(kind: Kind<T>): T[] =>
      manifests.flatMap((one) => (one.kind === kind && !controllerOf(one.object) ? (one.object as T) : []));

    for (const manifest of all(StorageClass))
      this.#classes.set(
        manifest.metadata.name,
        this.#assume(StorageClass, manifest, this.#classes.get(manifest.metadata.name)),
      );
    for (const manifest of all(ResourceQuota))
      survey.assume(ResourceQuota, { ...survey.cache.get(Quotas, manifest.metadata), ...manifest });
    const newVolumes = all(PersistentVolume)
      .filter(({ metadata }) => !survey.whole(PersistentVolume).has(metadata.name))
      .map((manifest) => this.#assume(PersistentVolume, manifest));
    this.#newClaims = new NewClaims(survey, this.#classes.values(), newVolumes);
    all(PersistentVolumeClaim).forEach((claim) => this.#addClaim(claim));
    for (const pod of all(Pod))
      this.#name(
        pod,
        (survey.cache.get(ClaimUsers, pod.metadata) ?? asClaimUser(this.#assume(Pod, pod))).mounts,
      );
    for (const view of Object.values(Workloads))
      for (const manifest of all(view.of)) this.#addWorkload(view, manifest);
    for (const quota of survey.cache.list(Quotas))
      this.#refuse(ResourceQuota, quota, this.#demands.refusalBy(quota));
  }

  /** The findings alone, since the rest of the report would pass a forecast off as fact. */
  conclude(report: Report): Report {
    const ordinary = this.#survey.sees(Volumes)
      ? ORDINARY
      : [...ORDINARY, 'NoMatchingVolume', 'VolumeUnavailable'];
    const findings = findingsIn(report).filter(
      (finding) => !this.#newClaims.keys.has(keyOf(finding)) || !ordinary.includes(finding.reason),
    );
    return { ...report, claims: [], moves: [], otherFindings: [...this.#refusals, ...findings] };
  }

  #assume<T extends KubeObject>(kind: Kind<T>, manifest: T, existing?: KubeObject): T {
    const object = applied(manifest, existing, this.#now);
    this.#survey.assume(kind, object);
    return object;
  }

  #name({ metadata: { namespace } }: KubeObject, mounts: readonly { claimName: string }[]): void {
    for (const { claimName: name } of mounts) this.keys.add(keyOf({ namespace, name }));
  }

  #addClaim(manifest: PersistentVolumeClaim): void {
    const existing = this.#survey.whole(PersistentVolumeClaim).get(keyOf(manifest.metadata));
    this.keys.add(keyOf(manifest.metadata));
    if (!existing) {
      this.#create([applied(manifest, undefined, this.#now)]);
      return;
    }
    const spec = {
      ...withTextSize(manifest).spec,
      storageClassName: classNameOf(manifest) || manifest.spec?.storageClassName,
    };
    const refusal = claimChangeRefused(spec, existing, this.#classOf);
    if (refusal) {
      this.#refuse(PersistentVolumeClaim, manifest, refusal);
      return;
    }
    if (isLarger(sizeOf(spec), sizeOf(existing.spec)))
      this.#demands.add(existing, { ...existing.spec, resources: spec.resources }, existing.spec);
  }

  #addWorkload(view: View<Workload>, manifest: KubeObject): void {
    const existing = this.#survey.cache.get(view, manifest.metadata);
    const counted = withReplicas(manifest, existing?.replicas);
    const object = this.#assume(view.of, view.of === Deployment ? withStrategy(counted) : counted, existing);
    this.#name(object, view.project?.(object).mounts ?? []);
    if (view.of === StatefulSet) this.#addSet(object);
  }

  #addSet(set: StatefulSet): void {
    const { whole } = this.#survey;
    const existing = whole(StatefulSet).get(keyOf(set.metadata));
    const templates = set.spec?.volumeClaimTemplates?.map(withTextSize);
    const wanted = { ...set, spec: set.spec && { ...set.spec, volumeClaimTemplates: templates } };
    const refusal = existing && templateChangeRefused(wanted, existing, this.#classOf);
    if (refusal) {
      this.#refuse(StatefulSet, set, refusal);
      return;
    }
    for (const claims of claimsOf(set)) {
      const exists = ({ metadata }: KubeObject): boolean =>
        whole(PersistentVolumeClaim).has(keyOf(metadata)) || this.keys.has(keyOf(metadata));
      this.#create(claims.filter((claim) => !exists(claim)));
      for (const { metadata } of claims.filter(exists)) this.keys.add(keyOf(metadata));
    }
  }

  /** The claims are alike, so the first speaks for all. */
  #create(manifests: readonly PersistentVolumeClaim[]): void {
    const [first] = manifests;
    if (!first || this.#newClaims.keys.has(keyOf(first.metadata))) return;
    const spec = this.#newClaims.add(first);
    this.keys.add(keyOf(first.metadata));
    for (const claim of manifests) this.#demands.add(claim, spec);
  }

  #refuse({ kind }: Kind, { metadata: { namespace, name } }: KubeObject, refusal: Finding | undefined): void {
    if (refusal) this.#refusals.push({ kind, namespace, name: short(name), ...refusal });
  }

  readonly #classOf = (name: string): StorageClass | 'unknown' | undefined =>
    this.#survey.sees(Classes) ? this.#classes.get(name) : 'unknown';
}
