import type { Api, Kind, KubeObject } from '@stowage/reconcile';
import { Tenant } from '../api.ts';
import { foreignMarks, overlaid, type Marks } from './metadata.ts';

const HANDOVER = 'stowage.dev/class-handover';

/** What other people had put on the class with this UID. */
interface Note extends Marks {
  uid: string;
}

/**
 * Carries other people's labels and annotations from a class to its replacement. In between they rest in an
 * annotation of the Tenant, which outlasts a crash and which no CRD prunes.
 */
export class Handover {
  readonly #api: Api;
  #tenant: Tenant;

  constructor(api: Api, tenant: Tenant) {
    this.#api = api;
    this.#tenant = tenant;
  }

  /** Call before the deletion. As a guarded write to the Tenant, it also stops a replacement for an outdated spec. */
  async save({ metadata }: KubeObject): Promise<void> {
    const { name, uid } = metadata;
    const notes = notesOf(this.#tenant);
    const earlier = notes.get(name);
    const undelivered = earlier && earlier.uid !== uid ? earlier : {};
    await this.#store(notes.set(name, { uid, ...overlaid(undelivered, foreignMarks(metadata)) }));
  }

  /** Gives a class what was saved from its predecessor, if anything was. */
  async deliver(kind: Kind, object: KubeObject): Promise<void> {
    const { metadata } = object;
    const notes = notesOf(this.#tenant);
    const note = notes.get(metadata.name);
    if (!note) return;
    const marks = overlaid(note, metadata);
    if (note.uid !== metadata.uid && countOf(marks) > countOf(metadata))
      await this.#api.patch(kind, object, { metadata: marks });
    notes.delete(metadata.name);
    await this.#store(notes);
  }

  /** Forgets the notes of classes that nothing will replace. */
  async keepOnly(names: ReadonlySet<string>): Promise<void> {
    const notes = [...notesOf(this.#tenant)];
    const kept = notes.filter(([name]) => names.has(name));
    if (kept.length < notes.length) await this.#store(new Map(kept));
  }

  async #store(notes: Map<string, Note>): Promise<void> {
    const annotations = { [HANDOVER]: notes.size > 0 ? JSON.stringify(Object.fromEntries(notes)) : null };
    this.#tenant = await this.#api.patch(Tenant, this.#tenant, { metadata: { annotations } });
  }
}

function countOf({ labels = {}, annotations = {} }: Marks): number {
  return Object.keys(labels).length + Object.keys(annotations).length;
}

/** An annotation that was mangled by hand holds nothing to carry, and must not stop the classes. */
function notesOf({ metadata }: Tenant): Map<string, Note> {
  try {
    const notes = JSON.parse(metadata.annotations?.[HANDOVER] ?? '{}') as Record<
      string,
      Partial<Note> | null
    >;
    return new Map(
      Object.entries(notes).filter((pair): pair is [string, Note] => typeof pair[1]?.uid === 'string'),
    );
  } catch {
    return new Map();
  }
}
