import { allowTakenRoom, isRefusal, restoredManagers } from '@stowage/claims';
import {
  ConfigMap,
  keyOf,
  messageOf,
  PersistentVolumeClaim,
  poll,
  StatefulSet,
  unlessConflict,
  type Api,
} from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import type { Run } from '../run.ts';
import { recordFor, recreationIn, RECORDS, setRefOf, type Recreation } from './record.ts';
import { ControllerRevision, nextStep, type Step } from './steps.ts';

/** Kubernetes' own controllers are all that it waits for. */
const PATIENCE_MS = 120_000;

/** The server's objection to a dry run. */
export async function whyNotRecreate(
  { dryRun }: Api,
  set: StatefulSet,
  recreation: Recreation,
): Promise<string | undefined> {
  const { metadata, spec } = recreation.manifest;
  try {
    await dryRun.create(ConfigMap, recordFor(recreation));
    // Its status changes as its pods come back, and the server has judged the request before it looks at that.
    await dryRun.delete(StatefulSet, set, { propagationPolicy: 'Orphan' }).catch(unlessConflict);
    await dryRun.create(StatefulSet, recreation.manifest).catch(allowTakenRoom);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return `the server would refuse that: ${error.message}`;
  }
  // Only under a name that is free does the server show what it would store.
  const stored = await dryRun
    .create(StatefulSet, { metadata: { ...metadata, name: 'stowage-dry-run' }, spec })
    .catch(() => undefined);
  return !stored || isDeepStrictEqual(stored.spec?.template, spec?.template)
    ? undefined
    : 'an admission policy would change its pod template, which would restart its pods';
}

/** From its first write on, the record drives it. */
export async function recreate(run: Run, recreation: Recreation): Promise<void> {
  await finish(run, await run.api.create(ConfigMap, recordFor(recreation)));
}

/** Ends what an earlier run has left, before anything relies on those sets. */
export async function finishRecreations(
  run: Run,
  scope: { namespace: string | undefined; name?: string },
): Promise<void> {
  for (const record of await run.api.list(ConfigMap, { namespace: scope.namespace, labels: RECORDS })) {
    const set = setRefOf(record);
    if (set.name !== (scope.name ?? set.name)) continue;
    run.print(
      `StatefulSet ${keyOf(set)} was being created again, as ConfigMap ${record.metadata.name} says.`,
    );
    if (run.flags.dryRun) continue;
    await run.confirm('Finish that?');
    await finish(run, record).then(
      () => run.print('That is finished.'),
      (error: unknown) => {
        if (scope.name !== undefined || run.signal.aborted) throw error;
        run.print(`${messageOf(error)}.`);
      },
    );
  }
}

async function finish({ api, signal }: Run, { metadata }: ConfigMap): Promise<void> {
  let steppedAt = performance.now();
  await poll(signal, async (progressed) => {
    for (;;) {
      const record = await api.get(ConfigMap, metadata);
      if (!record) return true;
      const recreation = recreationIn(record);
      const set = await api.get(StatefulSet, setRefOf(record));
      // After the set, so that they show all that its controller did before it saw that spec.
      const claims = await api.list(PersistentVolumeClaim, { namespace: metadata.namespace });
      const revision = set
        ? undefined
        : await api.get(ControllerRevision, { ...metadata, name: recreation.revision });
      const step = nextStep({ recreation, set, revision, claims });
      if (step.name === 'wait' && (step.lasts ?? performance.now() - steppedAt > PATIENCE_MS))
        throw new Error(step.text);
      if (step.name === 'wait') return undefined;
      if (!(await perform(api, record, recreation, step).then(() => true, unlessConflict))) return undefined;
      steppedAt = performance.now();
      progressed();
    }
  }).catch((cause: unknown) => {
    const where = `Its manifest is in ConfigMap ${keyOf(metadata)}. Run the command again to finish`;
    throw new Error(`The StatefulSet is not yet created again: ${messageOf(cause)}. ${where}`, { cause });
  });
}

function perform(
  api: Api,
  record: ConfigMap,
  { managers }: Recreation,
  step: Exclude<Step, { name: 'wait' }>,
): Promise<unknown> {
  switch (step.name) {
    case 'record':
      return api.patch(ConfigMap, record, { data: recordFor(step.recreation).data });
    case 'retainClaims':
      return api.patch(StatefulSet, step.set, {
        spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain' } },
      });
    case 'disown':
    case 'own': {
      const { name, uid } = step.set.metadata;
      const others = (step.claim.metadata.ownerReferences ?? []).filter((owner) => owner.uid !== uid);
      const own = { apiVersion: 'apps/v1', kind: StatefulSet.kind, name, uid, controller: true };
      const ownerReferences = step.name === 'own' ? [...others, own] : others;
      return api.patch(PersistentVolumeClaim, step.claim, { metadata: { ownerReferences } });
    }
    case 'delete':
      return api.delete(StatefulSet, step.set, { propagationPolicy: 'Orphan' });
    case 'create':
      return api.create(StatefulSet, step.manifest);
    case 'restoreManagers':
      return api.patch(StatefulSet, step.set, restoredManagers(step.set, managers));
    case 'forget':
      return api.delete(ConfigMap, record);
  }
}
