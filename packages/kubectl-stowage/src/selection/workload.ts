import { templateFor, type PlanSource } from '@stowage/claims';
import { PersistentVolumeClaim, Pod, StatefulSet, UsageError, type KubeObject } from '@stowage/reconcile';
import type { Subject } from './subject.ts';

/** What a subject stands for. */
export interface Selection {
  includes: (claim: KubeObject) => boolean;
  /** If it is a StatefulSet: that, and the names of the chosen claim templates. */
  templates?: { set: StatefulSet; names: string[] };
}

/** A StatefulSet includes the claims that it has left behind when it was scaled down. */
export async function selectionOf(
  { reader, consumersIn }: PlanSource,
  { kind, name, namespace, template }: Subject & { namespace: string; template?: string | undefined },
): Promise<Selection> {
  const object = await reader.get(kind, { namespace, name });
  if (!object) throw new Error(`There is no ${kind.kind} ${name} in namespace ${namespace}`);
  if (kind === PersistentVolumeClaim) return { includes: ({ metadata }) => metadata.name === name };

  const consumers = await consumersIn(namespace);
  if (kind === Pod) return { includes: (claim) => consumers.podsOn(claim).some((pod) => pod === object) };
  const includes = (claim: KubeObject): boolean =>
    consumers.of(claim).some((consumer) => consumer.name === `${kind.kind} ${name}`);
  if (kind !== StatefulSet) return { includes };

  const set = object as StatefulSet;
  const names = (set.spec?.volumeClaimTemplates ?? []).flatMap(({ metadata }) => metadata?.name ?? []);
  if (template === undefined) return { includes, templates: { set, names } };
  if (!names.includes(template))
    throw new UsageError(
      `StatefulSet ${name} has no claim template ${template}. It has ${names.join(', ') || 'none'}`,
    );
  return {
    includes: ({ metadata }) => templateFor(set, metadata.name)?.metadata?.name === template,
    templates: { set, names: [template] },
  };
}
