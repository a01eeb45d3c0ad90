import type { KubeObject } from '@stowage/reconcile';
import { structuredPatch } from 'diff';
import { stringify } from 'yaml';
import type { History, Objects } from './history.ts';
import type { Scenario } from './scenario.ts';

const UID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;
const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g;

/** The objects that a run made or changed, as text that is the same for any two runs that ended alike. */
export function endState(
  objects: Objects,
  history: History,
  normalize: Scenario['normalize'] = (object) => object,
): string {
  const seen = [...history.initial.values(), ...history.changes].map(({ object }) => object);
  // A UID stands for its object's name, so that a reference to the wrong object still shows.
  const names = new Map(
    seen.map(({ kind, metadata }) => [
      metadata.uid,
      `${String(kind)}:${metadata.namespace ?? ''}:${metadata.name}`,
    ]),
  );
  const generated = seen.filter(({ metadata }) => metadata.generateName).map(({ metadata }) => metadata);
  const nameOf = (uid: string): string => `(${names.get(uid)?.replace(UID, nameOf) ?? 'uid'})`;
  const blank = (text: string): string =>
    generated
      .reduce(
        (result, { name, generateName = '' }) => result.replaceAll(name, `${generateName}(generated)`),
        text.replace(UID, nameOf),
      )
      .replace(TIME, '(time)');

  const documents = [...objects]
    .filter(
      ([id, { object }]) =>
        history.initial.get(id)?.object.metadata.resourceVersion !== object.metadata.resourceVersion,
    )
    .map(
      ([id, { object }]) =>
        `--- ${blank(id)}\n${stringify(JSON.parse(blank(withoutVersions(object, normalize))), { sortMapEntries: true, lineWidth: 0 })}`,
    );
  const removed = [...history.initial.keys()]
    .filter((id) => !objects.has(id))
    .map((id) => `--- ${id} was deleted\n`);
  return [...documents, ...removed].sort().join('');
}

function withoutVersions(object: KubeObject, normalize: (object: KubeObject) => unknown): string {
  return JSON.stringify(normalize(structuredClone(object)) ?? null, (key, value: unknown) => {
    if (
      ['resourceVersion', 'managedFields', 'generation', 'clusterIP', 'clusterIPs', 'nodePort'].includes(key)
    )
      return undefined;
    if (key === 'observedGeneration') return value === object.metadata.generation ? 'current' : 'outdated';
    return key === 'finalizers' && Array.isArray(value) ? value.toSorted() : value;
  });
}

export function differenceOf(clean: string, disturbed: string): string {
  const lines = disturbed.split('\n');
  return structuredPatch('', '', clean, disturbed, '', '', { context: 2 })
    .hunks.flatMap((hunk) => [
      lines.slice(0, hunk.newStart).findLast((line) => line.startsWith('--- ')) ?? '',
      ...hunk.lines,
    ])
    .join('\n');
}
