// A VDICluster as a pool: whether it is ours to serve, and by which rules.
import { indexBy, isLabelKey, waiting, type Cache, type Outcome } from '@stowage/reconcile';
import { OFFER_PREFIX } from '../core/keys.ts';
import { poolProblem, type Pool } from '../core/pool.ts';
import { Clusters, VDICluster } from './api.ts';
import type { VolumeMaps } from './map.ts';
import { appNamespaceOf } from './names.ts';

// A VDICluster has no fields for these.
const NAMESPACES = 'stowage.dev/namespaces';
const ON_VOLUME_LOST = 'stowage.dev/on-volume-lost';
export const PERSIST_ANONYMOUS = 'stowage.dev/persist-anonymous';

const CHOICES = { [ON_VOLUME_LOST]: ['Block', 'StartEmpty'], [PERSIST_ANONYMOUS]: ['false', 'true'] };

/** What `--kvdi-managed` and `--kvdi-clusters` say. */
export interface KvdiOptions {
  managed: boolean;
  maps: VolumeMaps;
}

/**
 * Who makes a cluster's claims.
 * - `selector`: we do, and kvdi finds them by our label.
 * - `managed`: we do, in the place of kvdi's own volume step.
 * - `kvdi`: that step does, and it cannot share.
 * - `none`: homes do not last, or another party provides them.
 */
export type Mode = 'selector' | 'managed' | 'kvdi' | 'none';

export function modeOf({ spec }: VDICluster, { managed }: Pick<KvdiOptions, 'managed'>): Mode {
  const { matchName, matchLabel } = spec?.userdataSelector ?? {};
  if (matchLabel?.startsWith(OFFER_PREFIX)) return 'selector';
  if (matchName || matchLabel || isBlank({ ...spec?.userdataSpec, retainPVCs: undefined })) return 'none';
  return managed ? 'managed' : 'kvdi';
}

export function isServed(mode: Mode): boolean {
  return mode === 'selector' || mode === 'managed';
}

/** A Go client writes an unset template as `{ resources: {} }`. */
function isBlank(value: unknown): boolean {
  return value === undefined || (typeof value === 'object' && Object.values(value ?? {}).every(isBlank));
}

export function notServed({ metadata: { name } }: VDICluster): Outcome<never> {
  return waiting(
    'NotServed',
    `Stowage leaves the homes of VDICluster ${name} alone. To hand them over, end all Sessions and set ` +
      `spec.userdataSelector.matchLabel to ${OFFER_PREFIX}${name}, or pass --kvdi-managed if kvdi's own volume step does not run`,
  );
}

export function poolOf(cluster: VDICluster): Pool {
  const { retainPVCs, ...claimTemplate } = cluster.spec?.userdataSpec ?? {};
  const values = namespacesOf(cluster);
  return {
    claimTemplate,
    namespaceSelector: {
      matchExpressions: values.includes('*')
        ? []
        : [{ key: 'kubernetes.io/metadata.name', operator: 'In', values }],
    },
    namespacesField: `the annotation ${NAMESPACES} of VDICluster ${cluster.metadata.name}, whose default is the appNamespace`,
    retainClaims: retainPVCs,
    onVolumeLost: choiceOf(cluster, ON_VOLUME_LOST) === 'StartEmpty' ? 'StartEmpty' : 'Block',
  };
}

export function persistsAnonymous(cluster: VDICluster): boolean {
  return choiceOf(cluster, PERSIST_ANONYMOUS) === 'true';
}

export function labelOf({ spec }: VDICluster): string | undefined {
  return spec?.userdataSelector?.matchLabel || undefined;
}

const clustersByLabel = indexBy(Clusters, labelOf);

/** Why a cluster that is ours to serve can serve nobody, with the field's name. */
export function clusterProblem(cluster: VDICluster, maps: VolumeMaps, cache: Cache): string | undefined {
  return (
    accessProblem(cluster, maps) ??
    selectorProblem(cluster, cache) ??
    annotationProblem(cluster) ??
    VDICluster.problems(cluster)[0] ??
    poolProblem(poolOf(cluster), 'spec.userdataSpec')
  );
}

/** Without its map, every user would look new. */
function accessProblem(cluster: VDICluster, maps: VolumeMaps): string | undefined {
  if (maps.viewFor(cluster)) return undefined;
  const entry = `${appNamespaceOf(cluster)}/${cluster.metadata.name}`;
  return `its volume map is out of reach. Add ${entry} to the chart's kvdi.clusters, or to --kvdi-clusters`;
}

function selectorProblem(cluster: VDICluster, cache: Cache): string | undefined {
  const field = 'spec.userdataSelector.matchLabel';
  const label = labelOf(cluster);
  if (label === undefined) return undefined;
  if (cluster.spec?.userdataSelector?.matchName)
    return `spec.userdataSelector.matchName must be unset, since kvdi would then ignore ${field}`;
  if (!isLabelKey(label)) return `${field} is not a valid label key`;
  // kvdi's lookup ignores the cluster, so one cluster's user would mount the home of a namesake in the other.
  const twin = cache
    .find(clustersByLabel, label)
    .find(({ metadata }) => metadata.name !== cluster.metadata.name);
  return twin && `${field} must differ from that of VDICluster ${twin.metadata.name}`;
}

function annotationProblem(cluster: VDICluster): string | undefined {
  if (namespacesOf(cluster).length === 0) return `the annotation ${NAMESPACES} names no namespace`;
  const wrong = ([ON_VOLUME_LOST, PERSIST_ANONYMOUS] as const).find((name) => !choiceOf(cluster, name));
  return wrong && `the annotation ${wrong} must be ${CHOICES[wrong].join(' or ')}`;
}

function namespacesOf(cluster: VDICluster): string[] {
  return (cluster.metadata.annotations?.[NAMESPACES] ?? appNamespaceOf(cluster))
    .split(/[\s,]+/)
    .filter(Boolean);
}

/** In any letter case. The first choice is the default, and there is none for any other text. */
function choiceOf({ metadata }: VDICluster, name: keyof typeof CHOICES): string | undefined {
  const text = metadata.annotations?.[name]?.trim().toLowerCase();
  return CHOICES[name].find((choice) => text === undefined || choice.toLowerCase() === text);
}
