import { structuredPatch } from 'diff';
import { stringify } from 'yaml';
import { Namespace } from '../kinds/builtin.ts';
import { field, isJsonObject, type JsonObject } from '../kinds/json.ts';
import { describe, type Kind } from '../kinds/kind.ts';
import type { KubeObject, Ref } from '../kinds/object.ts';
import type { EventSink, Notice } from './events.ts';
import { merged } from './merge-patch.ts';
import { printable } from './text.ts';
import type { Commit, Write } from './write.ts';

/** What `--dry-run` does in place of writing: has the server check each write, and prints its effect. */
export class Plan implements EventSink {
  changes = 0;
  readonly #print: (line: string) => void;
  /** Objects whose existence this plan has changed, which the server knows nothing of. */
  readonly #supposed = new Map<string, 'created' | 'deleted'>();

  constructor(print: (line: string) => void) {
    this.#print = (line) => {
      print(printable(line));
    };
  }

  /** @param check A server dry run. @param read A live read, since a cached object may be a projection. */
  commit(check: Commit, read: (kind: Kind, ref: Ref) => Promise<KubeObject | undefined>): Commit {
    return async (write) => {
      const { action, kind, ref, base } = write;
      const name = describe(kind, ref);
      const premise = this.#premiseOf(write);
      const result = premise ? suppose(write) : await check(write);
      const before = base && !premise && action !== 'delete' ? await read(kind, ref) : base;
      const lines = action === 'delete' ? [] : diff(before, result);
      if (action === 'delete' || !base) this.#supposed.set(name, base ? 'deleted' : 'created');
      if (action !== 'delete' && lines.length === 0) return result;

      this.changes++;
      const verb = action === 'delete' ? 'delete' : base ? 'update' : 'create';
      const caveat = premise ? ` (the server could not check this, since ${premise})` : '';
      [`${verb} ${name}${caveat}`, ...lines, ''].forEach(this.#print);
      return result;
    };
  }

  record(kind: Kind, object: KubeObject, { type, reason, message }: Notice): void {
    this.note(`event on ${describe(kind, object.metadata)}: ${type} ${reason}: ${message}`);
  }

  note(line: string): void {
    [line, ''].forEach(this.#print);
  }

  #premiseOf({ kind, ref }: Write): string | undefined {
    const names = [describe(kind, ref), describe(Namespace, { name: ref.namespace ?? '' })];
    const name = names.find((candidate) => this.#supposed.has(candidate));
    return name && `${name} would first be ${String(this.#supposed.get(name))}`;
  }
}

function suppose({ action, kind, base, body }: Write): KubeObject | undefined {
  return action === 'delete' ? undefined : (merged(base ?? { kind: kind.kind }, body) as KubeObject);
}

function diff(before: KubeObject | undefined, after: KubeObject | undefined): string[] {
  const { hunks } = structuredPatch('', '', render(before, after), render(after, before, ' (new)'), '', '', {
    context: 3,
  });
  return hunks.flatMap(({ lines }, i) => [...(i > 0 ? ['  ...'] : []), ...lines.map((line) => `  ${line}`)]);
}

function render(object: KubeObject | undefined, other: KubeObject | undefined, ifChanged = ''): string {
  if (!object) return '';
  const bookkeeping = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields'];
  const metadata = Object.fromEntries(
    Object.entries(object.metadata).filter(([key]) => !bookkeeping.includes(key)),
  );
  const shown: JsonObject = { ...object, metadata };
  // A Secret's values stand in `data`, and often again in kubectl's annotation.
  if (object.kind === 'Secret') {
    for (const part of ['data', 'stringData'])
      shown[part] = hidden(shown[part], field(other, part), ifChanged);
    metadata['annotations'] = hidden(metadata['annotations'], other?.metadata.annotations, ifChanged);
  }
  return stringify(shown, { sortMapEntries: true, lineWidth: 0, aliasDuplicateObjects: false });
}

function hidden(values: unknown, others: unknown, ifChanged: string): JsonObject | undefined {
  if (!isJsonObject(values)) return undefined;
  const mask = (key: string): string =>
    values[key] === field(others, key) ? 'hidden' : `hidden${ifChanged}`;
  return Object.fromEntries(Object.keys(values).map((key) => [key, mask(key)]));
}
