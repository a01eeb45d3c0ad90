import { mountKey } from '@stowage/kubelet-stats';
import { keyOf, type Trigger } from '@stowage/reconcile';
import type { Usage } from '../api.ts';
import { statusToStore } from '../decisions/status-to-store.ts';
import type { ReadingOf } from '../decisions/usage.ts';
import type { Question } from './ask.ts';

/** What each node last said. It wakes only the claims for which there is news, so that at rest none runs. */
export class Readings {
  readonly #byNode = new Map<string, Map<string, Usage>>();
  readonly #nearlyFullPercent: number;
  #wake: Parameters<Trigger>[0] | undefined;

  constructor(nearlyFullPercent: number) {
    this.#nearlyFullPercent = nearlyFullPercent;
  }

  readonly of: ReadingOf = ({ nodeName = '', metadata }, claimName) =>
    this.#byNode.get(nodeName)?.get(mountKey(metadata.uid, claimName));

  readonly trigger: Trigger = (wake) => {
    this.#wake = wake;
  };

  record({ node, pods }: Question, answers: ReadonlyMap<string, Usage>): void {
    const [before, after] = [this.#byNode.get(node), new Map<string, Usage>()];
    this.#byNode.set(node, after);
    for (const { metadata, mounts } of pods) {
      for (const { claimName: name } of mounts) {
        const key = mountKey(metadata.uid, name);
        const [old, answer] = [before?.get(key), answers.get(key)];
        if (answer) after.set(key, statusToStore(old, answer, this.#nearlyFullPercent));
        if (after.get(key) !== old)
          this.#wake?.(keyOf({ namespace: metadata.namespace, name }), `usage on ${node}`, {
            background: true,
          });
      }
    }
  }

  forget(node: string): void {
    this.#byNode.delete(node);
  }
}
