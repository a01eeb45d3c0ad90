// No server has seen these objects, so this checks each field that the report goes on to read.
import { ResourceQuota, sizeProblem } from '@stowage/claims';
import {
  apiVersionOf,
  CronJob,
  DaemonSet,
  Deployment,
  isNamespaceName,
  Job,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  ReplicaSet,
  StatefulSet,
  StorageClass,
  Type,
  validator,
  type Kind,
  type KubeObject,
} from '@stowage/reconcile';

const MAX_REPLICAS = 10_000;

export interface Manifest {
  kind: Kind;
  object: KubeObject;
}

const { Array: list, Object: object, Optional: maybe, String: text } = Type;
const count = maybe(Type.Integer({ minimum: 0, maximum: MAX_REPLICAS }));
const strings = maybe(Type.Record(text(), text()));
const metadata = object({
  name: maybe(text()),
  namespace: maybe(text()),
  annotations: strings,
  ownerReferences: maybe(list(object({}))),
});
const claimSpec = object({
  accessModes: list(Type.Enum(['ReadWriteOnce', 'ReadWriteOncePod', 'ReadOnlyMany', 'ReadWriteMany']), {
    minItems: 1,
  }),
  resources: object({ requests: object({ storage: Type.Unknown() }) }),
  storageClassName: maybe(text()),
  volumeName: maybe(text()),
});
const podSpec = object({
  volumes: maybe(list(object({ name: text(), persistentVolumeClaim: maybe(object({ claimName: text() })) }))),
});
const pods = { template: object({ spec: podSpec }), replicas: count, parallelism: count };
const strategy = maybe(object({ type: maybe(Type.Enum(['Recreate', 'RollingUpdate'])) }));
const volumeClaimTemplates = maybe(list(object({ metadata: object({ name: text() }), spec: claimSpec })));

const KINDS: [Kind, Type.TProperties][] = [
  [PersistentVolumeClaim, { spec: claimSpec }],
  [PersistentVolume, { spec: object({ capacity: object({}), accessModes: list(text()) }) }],
  [StorageClass, { provisioner: text() }],
  [ResourceQuota, { spec: object({ hard: maybe(object({})) }) }],
  [Pod, { spec: podSpec }],
  [Deployment, { spec: object({ ...pods, strategy }) }],
  [StatefulSet, { spec: object({ ...pods, volumeClaimTemplates }) }],
  [ReplicaSet, { spec: object(pods) }],
  [DaemonSet, { spec: object(pods) }],
  [Job, { spec: object(pods) }],
  [CronJob, { spec: object({ jobTemplate: object({ spec: object(pods) }) }) }],
];
const READERS = KINDS.map(([kind, fields]) => ({
  kind,
  problemsOf: validator(object({ metadata, ...fields })),
}));
const problemsOfAny = validator(
  object({ apiVersion: text(), kind: text(), items: maybe(list(Type.Unknown())) }),
);

/** Those of other kinds are passed over. */
export function manifestsIn(documents: readonly unknown[], namespace: string): Manifest[] {
  // Kubernetes takes a null for an absent field, and a template's empty output is one too.
  const stated = JSON.parse(
    JSON.stringify(documents, (_, value: unknown) => value ?? undefined),
  ) as unknown[];
  return stated.flatMap((document, i) =>
    document === null ? [] : flattened(document, `document ${i + 1}`, namespace),
  );
}

function flattened(document: unknown, place: string, namespace: string): Manifest[] {
  if (typeof document !== 'object' || document === null || Array.isArray(document))
    throw new Error(`${place} is not an object`);
  refuse(place, problemsOfAny(document));
  const { apiVersion = '', kind: name = '', items } = document as KubeObject & { items?: unknown[] };
  if (name.endsWith('List') && items)
    return items.flatMap((item, i) => flattened(item, `item ${i + 1} of ${place}`, namespace));
  const group = apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
  const reader = READERS.find(({ kind }) => isMeantBy(name, group, kind));
  if (!reader) return [];

  const { kind, problemsOf } = reader;
  if (kind.kind !== name || kind.group !== group) {
    const meant = `${kind.kind} in ${apiVersionOf(kind)}`;
    refuse(place, [`there is no kind "${name}" in "${apiVersion}". Write ${meant}`]);
  }
  refuse(`the ${name} of ${place}`, problemsOf(document));
  const { metadata } = document as KubeObject;
  const own = { name: metadata.name || metadata.generateName, namespace: metadata.namespace || namespace };
  refuse(`the ${name} of ${place}`, [
    ...(own.name ? [] : ['metadata.name is required']),
    ...(isNamespaceName(own.namespace) ? [] : ['metadata.namespace is not the name of a namespace']),
    ...sizeProblems(kind, document),
  ]);
  const ref = { name: own.name ?? '', namespace: kind.scope === 'Cluster' ? undefined : own.namespace };
  return [{ kind, object: { ...document, metadata: { ...metadata, ...ref } } }];
}

/** A misspelled kind must not pass unchecked. Another project's may have the same name, but its group has a dot. */
function isMeantBy(name: string, group: string, kind: Kind): boolean {
  const letters = name.normalize('NFKC').replace(/\W/g, '').toLowerCase();
  return letters === kind.kind.toLowerCase() && (group === kind.group || !group.includes('.'));
}

function sizeProblems(kind: Kind, document: object): string[] {
  const templates = kind === StatefulSet ? (document as StatefulSet).spec?.volumeClaimTemplates : undefined;
  const claims = kind === PersistentVolumeClaim ? [document as PersistentVolumeClaim] : (templates ?? []);
  return claims.flatMap(({ spec }) => {
    const problem = sizeProblem(spec?.resources?.requests?.['storage']);
    return problem ? `resources.requests.storage ${problem}` : [];
  });
}

function refuse(place: string, problems: readonly string[]): void {
  if (problems.length > 0) throw new Error(`in ${place}, ${problems.join(', and ')}`);
}
