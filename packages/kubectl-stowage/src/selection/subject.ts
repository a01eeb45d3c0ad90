import {
  CronJob,
  DaemonSet,
  Deployment,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
  UsageError,
  type Kind,
} from '@stowage/reconcile';

/** By kubectl's short names. */
const KINDS = {
  pvc: PersistentVolumeClaim,
  sts: StatefulSet,
  deploy: Deployment,
  ds: DaemonSet,
  cj: CronJob,
  po: Pod,
};

/** What a command is aimed at: a claim, or what mounts claims. */
export interface Subject {
  kind: Kind;
  name: string;
  /** Such as `sts/db`. */
  text: string;
}

export const SUBJECT = {
  description: 'a claim, or a workload such as sts/NAME, deploy/NAME or pod/NAME',
  completes: { prefixed: { '': PersistentVolumeClaim, 'sts/': StatefulSet, 'deploy/': Deployment } },
};

/** Takes kubectl's spellings of a kind. */
export function subjectOf(text: string, template?: string): Subject {
  const [, word = 'pvc', name = ''] = /^(?:([^/.]*)[^/]*\/)?(.*)$/s.exec(text.trim()) ?? [];
  const [short, kind] =
    Object.entries<Kind>(KINDS).find(([each, { kind, plural }]) =>
      [each, kind.toLowerCase(), plural].includes(word.toLowerCase()),
    ) ?? [];
  if (!short || !kind || name === '')
    throw new UsageError(`Expected ${SUBJECT.description}, in place of "${text}"`);
  if (template !== undefined && kind !== StatefulSet)
    throw new UsageError('--template goes only with a StatefulSet, as in sts/NAME');
  return { kind, name, text: kind === PersistentVolumeClaim ? name : `${short}/${name}` };
}

/** Takes kubectl's spellings of a PersistentVolume. */
export function volumeNameOf(text: string): string {
  return text.trim().replace(/^(pv|persistentvolumes?)\//i, '');
}
