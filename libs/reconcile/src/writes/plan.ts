import { structuredPatch } from 'diff';
import { stringify } from 'yaml';
import { Namespace } from '../kinds/builtin.ts';
import { field, isJsonObject, type JsonObject } from '../kinds/json.ts';
import { describe, type Kind } from '../kinds/kind.ts';
import type { KubeObject, Ref } from '../kinds/object.ts';
import type { EventSink, Notice } from './events.ts';
import { merged } from './merge-patch.ts';
import { printable } from './text.ts';
import { isGone, type Commit, type Write } from './write.ts';

/** What `--dry-run` does in place of writing: has the server check each write, and prints its effect. */
export class Plan implements EventSink {
  changes = 0;
  readonly #print: (line: string) => void;
  /** Objects whose existence this plan has changed, which the server knows nothing of. */
  readonly #supposed = new Map<string, 'created' | 'deleted'>();

  readonly #updated = new Set<string>();

  constructor(print: (line: string) => void) {
    this.#print = (line) => {
      print(printable(line));
    };
  }

  /** @param check A server dry run. @param read A live read, since a cached object may be a projection. */
  commit(check: Commit, read: (kind: Kind, ref: Ref) => Promise<KubeObject | undefined>): Commit {
    return async (write) => {
      const { kind, ref, base } = write;
      const name = describe(kind, ref);
      const premise = this.#premiseOf(write);
      const result = premise ? suppose(write) : await check(write);
      const ends = write.action === 'delete' || write.action === 'evict' || isGone(write, result);
      const verb = ends ? 'delete' : base ? 'update' : 'create';
      const before = verb === 'update' && !premise ? await read(kind, ref) : base;
      const lines = verb === 'delete' ? [] : diff(before, result);
      if (verb !== 'delete' && lines.length === 0) return result;

      const caveat = premise
        ? ` (the server could not check this, since ${premise})`
        : this.#updated.has(name) && ' (the server checked this without the change above)';
      if (verb === 'update') this.#updated.add(name);
      else this.#supposed.set(name, `${verb}d`);
      this.changes++;
      [`${verb} ${name}${caveat || ''}`, ...lines, ''].forEach(this.#print);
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
