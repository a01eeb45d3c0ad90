import type { Static, TObject } from 'typebox';
import { keyOf, type KubeObject, type Ref } from './object.ts';
import { structuralSchema } from './structural.ts';
import { validator } from './validator.ts';

/** A column of `kubectl get`. */
export interface Column {
  name: string;
  type: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  jsonPath: string;
  /** Above 0, the column shows only with `-o wide`. */
  priority?: number;
}

/** What {@link defineKind} takes. */
export interface KindDefinition<Schema extends TObject = TObject> {
  /** The API group; `''` is the core group. */
  group: string;
  /** With several versions of one shape, the first that the cluster serves is used. */
  version: string | readonly [string, ...string[]];
  /** The value of `kind` in a manifest, such as `Backup`. */
  kind: string;
  plural: string;
  scope: 'Namespaced' | 'Cluster';
  /** The fields beside `metadata`. For another project's kind, only those that you read. */
  schema: Schema;
  /** Its CRD is another project's, so the schema need not be one that a CRD can express. */
  external?: boolean;
  shortNames?: readonly string[];
  columns?: readonly Column[];
}

/** A kind of object, whose objects have the type `T`. */
export interface Kind<T extends KubeObject = KubeObject> extends Readonly<Omit<KindDefinition, 'version'>> {
  readonly versions: readonly [string, ...string[]];
  /** Whether the object fits the schema. `status` is not checked. */
  is(object: KubeObject): object is T;
  /** Each way in which the object breaks the schema, with the field's path. */
  problems(object: KubeObject): string[];
}

/** The type of a kind's objects: `type Backup = ObjectOf<typeof Backup>`. */
export type ObjectOf<K> = K extends Kind<infer T> ? T : never;

/**
 * Defines a kind once. Its TypeScript type, its validator and its CRD all follow from the schema. It throws if
 * no CRD would accept just what the schema does.
 *
 * @example
 * const Backup = defineKind({
 *   group: 'example.org', version: 'v1', kind: 'Backup', plural: 'backups', scope: 'Namespaced',
 *   schema: Type.Object({ spec: Type.Object({ claimName: Type.String() }), status: conditionsStatus({}) }),
 * });
 */
export function defineKind<Schema extends TObject>(
  definition: KindDefinition<Schema>,
): Kind<KubeObject & Static<Schema>> {
  if (!definition.external) structuralSchema(definition);
  return kindWithType(definition);
}

export function kindWithType<T extends KubeObject>({ version, ...rest }: KindDefinition): Kind<T> {
  const problems = validator(rest.schema);
  return {
    ...rest,
    versions: typeof version === 'string' ? [version] : version,
    problems,
    is: (object): object is T => problems(object).length === 0,
  };
}

export function apiVersionOf(kind: Kind, version = kind.versions[0]): string {
  return kind.group ? `${kind.group}/${version}` : version;
}

/** `plural.group`: the name of the kind's CRD, and the kind's identity however it was defined. */
export function resourceOf(kind: Kind): string {
  return kind.group ? `${kind.plural}.${kind.group}` : kind.plural;
}

/** The object's key. A namespace means nothing to a cluster-scoped kind, as on the server. */
export function keyIn(kind: Kind, ref: Ref): string {
  return kind.scope === 'Cluster' ? ref.name : keyOf(ref);
}

/** `Kind namespace/name`, for messages. */
export function describe(kind: Kind, ref: Ref): string {
  return `${kind.kind} ${keyIn(kind, ref)}`;
}
