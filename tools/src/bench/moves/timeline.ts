import { PersistentVolume, PersistentVolumeClaim, Pod, type Kind, type KubeObject } from '@stowage/reconcile';
import type { Figures } from '../figures.ts';
import { api, type Site } from './site.ts';
import { WRITER_LABELS } from './writer.ts';

const STEPS = ['Locked', 'Pod gone', 'Last round', 'Committed', 'Claim gone', 'Bound', 'Scheduled'] as const;
type Step = (typeof STEPS)[number];

/** Watches a cut-over. The function that this resolves to ends that, and gives each step in seconds from a time. */
export async function watchSteps({
  namespace,
  claimName,
  writer,
}: Site): Promise<(from: number) => Promise<Figures>> {
  const claim = await api.get(PersistentVolumeClaim, { namespace, name: claimName });
  const [old] = await writer.pods();
  if (!claim || !old) throw new Error('The writer does not run');
  const list = (await api.read(`/api/v1/namespaces/${namespace}/pods`)) as KubeObject;
  const { resourceVersion } = list.metadata;
  const seen = new Map<Step, number>();
  const over = new AbortController();

  async function watch<T extends KubeObject>(
    kind: Kind<T>,
    stepsOf: (object: T, isGone: boolean) => Partial<Record<Step, unknown>>,
  ): Promise<void> {
    const scope = kind.scope === 'Namespaced' ? { namespace } : {};
    for await (const { object, type } of api.watch(kind, {
      ...scope,
      resourceVersion,
      signal: over.signal,
    })) {
      const steps = stepsOf(object, type === 'DELETED');
      for (const step of STEPS) if (steps[step] && !seen.has(step)) seen.set(step, Date.now());
    }
  }

  const watching = Promise.all([
    watch(PersistentVolumeClaim, ({ metadata, status }, isGone) => {
      if (metadata.name !== claimName) return {};
      return metadata.uid === claim.metadata.uid
        ? { Locked: metadata.deletionTimestamp, 'Claim gone': isGone }
        : { Bound: status?.phase === 'Bound' };
    }),
    watch(Pod, ({ metadata, spec }, isGone) => {
      if (metadata.uid === old.metadata.uid) return { 'Pod gone': isGone };
      if (metadata.labels?.['app'] === WRITER_LABELS.app) return { Scheduled: spec?.nodeName };
      return { 'Last round': metadata.annotations?.['stowage.dev/last-round'] };
    }),
    watch(PersistentVolume, ({ metadata }) => ({
      Committed: metadata.annotations?.['stowage.dev/migration']?.includes('"Committed"'),
    })),
  ]);

  return async (from) => {
    over.abort();
    await watching;
    return Object.fromEntries(STEPS.map((step) => [step, ((seen.get(step) ?? NaN) - from) / 1000]));
  };
}
