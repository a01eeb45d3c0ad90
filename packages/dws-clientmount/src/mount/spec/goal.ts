import { isTerminating, type KubeObject } from '@stowage/reconcile';
import { ClientMount, type State } from '../../api.ts';
import { parseMounts, type Entry, type Policy } from './wanted.ts';

/** What an object asks of this node. Whatever else is in its record gets unmounted. */
export interface Goal {
  state: State;
  entries: Entry[];
  /** The object is being deleted, so that what is wrong with its spec no longer matters. */
  leaving: boolean;
  /** Why the spec as a whole is invalid. */
  problem?: string;
}

/** The goal of an object that no longer exists. */
export const GONE: Goal = { state: 'unmounted', entries: [], leaving: true };

export function goalOf(object: KubeObject, nodeName: string, policy: Policy): Goal {
  const leaving = isTerminating(object);
  const spec = ClientMount.is(object) ? object.spec : undefined;
  if (!spec) return { ...GONE, leaving, problem: 'spec is required' };

  const entries = parseMounts(spec.mounts, object.metadata.labels ?? {}, policy);
  if (spec.node === nodeName) return { state: leaving ? 'unmounted' : spec.desiredState, entries, leaving };
  const problem = `spec.node was changed, but must be the namespace's name, ${nodeName}`;
  return { state: 'unmounted', entries, leaving, problem };
}
