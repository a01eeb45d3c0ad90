// The stored format of a StatefulSet's re-creation: a ConfigMap beside the set, for as long as that lasts.
import type { Managers } from '@stowage/claims';
import {
  keyOf,
  TerminalError,
  Type,
  validator,
  type ConfigMap,
  type Manifest,
  type Ref,
  type StatefulSet,
} from '@stowage/reconcile';

const LABEL = 'stowage.dev/recreating';
const PREFIX = 'stowage-recreate-';
/** It is a key of its own, so that `kubectl create` takes it as it is. */
const MANIFEST = 'statefulset.json';
const STATE = 'state.json';

export const RECORDS = { matchLabels: { [LABEL]: 'true' } };

const Recreation = Type.Object({
  version: Type.Literal(1),
  /** Of the set that is replaced. */
  uid: Type.String(),
  manifest: Type.Unsafe<Manifest<StatefulSet>>(
    Type.Object({ metadata: Type.Object({}), spec: Type.Object({}) }),
  ),
  /** The name of its ControllerRevision. */
  revision: Type.String(),
  managers: Type.Unsafe<Managers>(Type.Array(Type.Object({}))),
  /** The UIDs of the claims that the set owned. */
  claims: Type.Array(Type.String()),
  /** The set is about to be deleted by us, or has been. */
  deleting: Type.Boolean(),
});

/** All that it takes to end a re-creation, from any state. */
export type Recreation = Type.Static<typeof Recreation>;

const problemsOf = validator(Recreation);

function recordRefOf({ namespace, name }: Ref): Ref {
  return { namespace, name: PREFIX + name };
}

export function setRefOf({ metadata: { namespace, name } }: ConfigMap): Ref {
  return { namespace, name: name.slice(PREFIX.length) };
}

export function recordFor({ manifest, ...state }: Recreation): Manifest<ConfigMap> {
  const whole = { apiVersion: 'apps/v1', kind: 'StatefulSet', ...manifest };
  return {
    metadata: { ...recordRefOf(manifest.metadata), labels: RECORDS.matchLabels },
    data: { [MANIFEST]: JSON.stringify(whole), [STATE]: JSON.stringify(state) },
  };
}

/** The ConfigMap's own place says which set it is for, whatever its content does. */
export function recreationIn(record: ConfigMap): Recreation {
  const { metadata, spec } = (parsed(record.data?.[MANIFEST]) ?? {}) as Manifest<StatefulSet>;
  const recreation = {
    ...parsed(record.data?.[STATE]),
    manifest: { metadata: { ...metadata, ...setRefOf(record) }, spec },
  };
  if (problemsOf(recreation).length === 0 && record.metadata.name.startsWith(PREFIX))
    return recreation as Recreation;
  throw new TerminalError(
    'UnreadableRecord',
    `ConfigMap ${keyOf(record.metadata)} is damaged, or from a later release`,
  );
}

function parsed(text = ''): object | undefined {
  try {
    return JSON.parse(text) as object;
  } catch {
    return undefined;
  }
}
