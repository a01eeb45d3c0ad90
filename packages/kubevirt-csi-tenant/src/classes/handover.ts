import type { KubeObject } from '@stowage/reconcile';
import type { Notes } from '../notes.ts';
import type { ClassContext } from './family.ts';
import { foreignMarks, overlaid, type Marks } from './metadata.ts';

/** Carries other people's labels and annotations from a class to its replacement. */
export const HANDOVER = 'stowage.dev/class-handover';

/** What other people had put on the class with this UID. */
interface Note extends Marks {
  uid?: string;
}

/** Call before the deletion. */
export async function saveMarks({ metadata }: KubeObject, notes: Notes): Promise<void> {
  const { name, uid } = metadata;
  const earlier: Note = notes.get(HANDOVER, name) ?? {};
  const undelivered = earlier.uid === uid ? {} : earlier;
  await notes.set(HANDOVER, name, { uid, ...overlaid(undelivered, foreignMarks(metadata)) });
}

/** Gives a class what was saved from its predecessor, if anything was. Resolves to the class as it then is. */
export async function deliverMarks<T extends KubeObject>(
  object: T,
  { family, api, notes }: ClassContext<T>,
): Promise<T> {
  const { metadata } = object;
  const note: Note = notes.get(HANDOVER, metadata.name) ?? {};
  const marks = overlaid(note, metadata);
  const due = note.uid !== metadata.uid && countOf(marks) > countOf(metadata);
  const marked = due ? await api.patch<KubeObject>(family.kind, object, { metadata: marks }) : object;
  await notes.set(HANDOVER, metadata.name, undefined);
  return marked as T;
}

function countOf({ labels = {}, annotations = {} }: Marks): number {
  return Object.keys(labels).length + Object.keys(annotations).length;
}
