import { expect } from '@jest/globals';
import type { Api } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { ClientMount, type Mount, type State } from '../../src/api.ts';
import { clientMount, readyIn } from '../fixtures.ts';

export { ClientMount };

/** What a producer does with the ClientMounts of one node. */
export function objectsOf(api: Api, namespace: string, patience = { withinMs: 60_000 }) {
  const get = (name: string) => api.get(ClientMount, { namespace, name });
  const reports = (name: string, status: Record<string, unknown>) =>
    eventually(async () => expect((await get(name))?.status).toEqual(status), patience);
  const create = (name: string, mounts: Mount[], labels?: Record<string, string>) => {
    const { metadata, spec } = clientMount(namespace, name, mounts);
    return api.create(ClientMount, { metadata: { ...metadata, labels }, spec });
  };
  const patch = (name: string, changes: object) =>
    eventually(async () => api.patch(ClientMount, (await get(name))!, changes));
  const remove = (name: string) =>
    eventually(async () => {
      await api.delete(ClientMount, (await get(name))!);
    });
  const gone = (name: string) => eventually(async () => expect(await get(name)).toBeUndefined(), patience);

  return {
    ...{ get, reports, create, patch, remove, gone },
    edit: (name: string, spec: object) => patch(name, { spec }),

    /** Waits for a Major error that holds the words. */
    fails: (name: string, words: string) =>
      eventually(async () => {
        const { status } = (await get(name))!;
        const error = { type: 'Internal', severity: 'Major', debugMessage: expect.stringContaining(words) };
        expect(status).toMatchObject({ allReady: false, error });
        return status!;
      }, patience),

    async mounted(name: string, mounts: Mount[], labels?: Record<string, string>) {
      await create(name, mounts, labels);
      await reports(name, readyIn('mounted', mounts.length));
    },

    async turn(name: string, desiredState: State) {
      const { spec } = await patch(name, { spec: { desiredState } });
      await reports(name, readyIn(desiredState, spec!.mounts.length));
    },

    async deleted(name: string) {
      await remove(name);
      await gone(name);
    },
  };
}
