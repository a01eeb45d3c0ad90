import type { Api } from '@stowage/reconcile';
import { Tenant } from './api.ts';

/**
 * What must outlast a class, by the class's name. Each sort of note is an annotation of the Tenant, which no CRD prunes.
 * A change is a guarded write to the Tenant, so it also stops a reconcile whose spec is outdated.
 */
export class Notes {
  readonly #api: Api;
  #tenant: Tenant;

  constructor(api: Api, tenant: Tenant) {
    this.#api = api;
    this.#tenant = tenant;
  }

  get(annotation: string, name: string): object | undefined {
    return this.#read(annotation).get(name);
  }

  /** `undefined` removes the note. */
  set(annotation: string, name: string, note: object | undefined): Promise<void> {
    const notes = this.#read(annotation);
    if (note) notes.set(name, note);
    else notes.delete(name);
    return this.#write(annotation, [...notes]);
  }

  keepOnly(annotation: string, names: ReadonlySet<string>): Promise<void> {
    const kept = [...this.#read(annotation)].filter(([name]) => names.has(name));
    return this.#write(annotation, kept);
  }

  #read(annotation: string): Map<string, object> {
    const notes = Object.entries(objectIn(this.#tenant.metadata.annotations?.[annotation]));
    return new Map(notes.filter((pair): pair is [string, object] => typeof pair[1] === 'object'));
  }

  async #write(annotation: string, notes: [string, object][]): Promise<void> {
    const text = notes.length > 0 ? JSON.stringify(Object.fromEntries(notes)) : undefined;
    if (text === this.#tenant.metadata.annotations?.[annotation]) return;
    const annotations = { [annotation]: text ?? null };
    this.#tenant = await this.#api.patch(Tenant, this.#tenant, { metadata: { annotations } });
  }
}

/** An annotation that was mangled by hand holds nothing, and must not stop the classes. */
export function objectIn(annotation = '{}'): Record<string, unknown> {
  try {
    return { ...(JSON.parse(annotation) as object) };
  } catch {
    return {};
  }
}
