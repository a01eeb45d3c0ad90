import { isTerminating, type Api, type Kind, type KubeObject } from '@stowage/reconcile';
import { eventually } from '../control-plane/eventually.ts';
import { snapshot, type Objects } from './history.ts';

/** Removes, by force, every observed object that was not there before. */
export async function removeAllBut(baseline: Objects, api: Api, kinds: readonly Kind[]): Promise<void> {
  await eventually(async () => {
    const extra = [...(await snapshot(api, kinds))]
      .filter(([id]) => !baseline.has(id))
      .map(([, entry]) => entry);
    // In the order given, so that an owner can go before it would replace what it owns.
    for (const kind of kinds)
      await Promise.allSettled(
        extra.filter((entry) => entry.kind === kind).map(({ object }) => remove(api, kind, object)),
      );
    if (extra[0])
      throw new Error(`Cannot remove ${extra[0].kind.kind} ${extra[0].object.metadata.name} between runs`);
  });
}

async function remove(api: Api, kind: Kind, object: KubeObject): Promise<void> {
  if (isTerminating(object)) await api.patch(kind, object, { metadata: { finalizers: null } });
  // No kubelet will confirm that a pod has stopped.
  await api.delete(kind, object, { gracePeriodSeconds: 0 });
}
