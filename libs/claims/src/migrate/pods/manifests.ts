import { builtin, type KubeObject, type Manifest, type Pod, type Secret } from '@stowage/reconcile';
import { randomBytes } from 'node:crypto';
import { EXIT, FILES, type Settings } from '../../copier/contract.ts';
import { PROGRAM } from '../../copier/program.generated.ts';
import { COPYING, LAST_ROUND } from '../../core/keys.ts';
import type { Journal } from '../journal-schema.ts';
import {
  affinityOf,
  commonContainerOf,
  commonSpecOf,
  podMetadataOf,
  tolerationsOf,
  type Container,
} from '../pod-spec.ts';
import { metadataOf, refTo, sourceMountOf, targetPartOf } from '../temporary.ts';

export const NetworkPolicy = builtin<NetworkPolicy>(
  'networking.k8s.io/v1',
  'NetworkPolicy',
  'networkpolicies',
);
type NetworkPolicy = KubeObject & { spec: object };

const PORT = 8730;
const FOLDER = '/stowage';
const VOLUME = '/volume';
/** To erase the staging folder. */
const GRACE_SECONDS = 300;
const START = `type node perl >/dev/null 2>&1 || { echo 'the image lacks Node.js or Perl' >&2; exit ${EXIT.unsuitable}; }; exec node "$@"`;

/** Named for the claim that is filled, with which the garbage collector takes it. Nobody then needs to read or delete Secrets. */
function dependentOf(target: KubeObject, journal: Journal): Manifest<KubeObject>['metadata'] {
  const { name, uid } = target.metadata;
  return {
    ...metadataOf('receiver', journal),
    name: `stowage-move-${uid}`,
    ownerReferences: [{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, uid }],
  };
}

/** With the program, so that both pods run the same one whichever release starts them. */
export function secretFor(journal: Journal, target: KubeObject): Manifest<Secret> {
  const key = randomBytes(32).toString('hex');
  return {
    metadata: dependentOf(target, journal),
    immutable: true,
    stringData: { [FILES.key]: key, [FILES.program]: PROGRAM },
  };
}

/** Lets the two pods reach each other where a namespace denies by default, and nothing else reach them. */
export function networkPolicyFor(journal: Journal, target: KubeObject): Manifest<NetworkPolicy> {
  const podSelector = { matchLabels: { [COPYING]: journal.claim.uid } };
  const ports = [{ port: PORT }];
  return {
    metadata: dependentOf(target, journal),
    spec: {
      podSelector,
      ingress: [{ from: [{ podSelector }], ports }],
      egress: [{ to: [{ podSelector }], ports }],
    },
  };
}

export function receiverFor(journal: Journal, target: KubeObject): Manifest<Pod> {
  const lastRound = {
    path: FILES.lastRound,
    fieldRef: { fieldPath: `metadata.annotations['${LAST_ROUND}']` },
  };
  const secret = { name: dependentOf(target, journal).name };
  return {
    metadata: podMetadataOf('receiver', journal),
    spec: {
      ...commonSpecOf(journal),
      affinity: affinityOf(journal),
      // No more than the workload's, or the volume could be made where that cannot run.
      tolerations: journal.target.placement?.tolerations,
      terminationGracePeriodSeconds: GRACE_SECONDS,
      containers: [containerFor(journal, { role: 'receiver' })],
      volumes: [
        { name: 'volume', persistentVolumeClaim: { claimName: refTo(targetPartOf(journal), journal).name } },
        { name: 'stowage', projected: { sources: [{ secret }, { downwardAPI: { items: [lastRound] } }] } },
      ],
    },
  };
}

/** `beside` a pod it gets past the scheduler, and so onto a cordoned node too. */
export function senderFor(
  journal: Journal,
  target: KubeObject,
  { host, beside }: { host: string; beside?: Pod },
): Manifest<Pod> {
  const { bytesPerSecond } = journal.copier.pods ?? {};
  return {
    metadata: podMetadataOf('sender', journal),
    spec: {
      ...commonSpecOf(journal),
      nodeName: beside?.spec?.nodeName,
      tolerations: tolerationsOf(journal),
      containers: [containerFor(journal, { role: 'sender', receiver: { host, port: PORT }, bytesPerSecond })],
      volumes: [
        {
          name: 'volume',
          persistentVolumeClaim: sourceMountOf(journal, {
            isMounted: beside !== undefined,
          }),
        },
        {
          name: 'stowage',
          projected: { sources: [{ secret: { name: dependentOf(target, journal).name } }] },
        },
      ],
    },
  };
}

function containerFor(
  journal: Journal,
  own: Pick<Settings, 'role' | 'receiver' | 'bytesPerSecond'>,
): Container {
  const settings: Settings = {
    ...own,
    volume: VOLUME,
    block: journal.claim.spec.volumeMode === 'Block',
    port: PORT,
    staging: `.${refTo('job', journal).name}-copy`,
    dropAttributes: journal.copier.dropAttributes ?? [],
    wasBlank: journal.target.volume?.empty ?? false,
  };
  const writes = own.role === 'receiver';
  const volume = { name: 'volume', mountPath: VOLUME, readOnly: !writes };
  // Kubernetes would expand what follows a dollar sign.
  const json = JSON.stringify(settings).replaceAll('$', '\\u0024');
  return {
    ...commonContainerOf(journal, { writes }),
    name: own.role,
    command: ['bash', '-c', START, own.role, `${FOLDER}/${FILES.program}`, json],
    // Only the first answer counts, and the copier may be too busy for a later one.
    readinessProbe: { tcpSocket: { port: PORT }, periodSeconds: 1, failureThreshold: 1_000_000 },
    volumeMounts: [
      { name: 'stowage', mountPath: FOLDER, readOnly: true },
      ...(settings.block ? [] : [volume]),
    ],
    volumeDevices: settings.block ? [{ name: 'volume', devicePath: VOLUME }] : undefined,
  };
}
