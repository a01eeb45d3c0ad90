import { keyOf, type Trigger } from '@stowage/reconcile';
import type { MountingPod, Question } from './ask.ts';
import { mountKey } from './summary.ts';
import type { Usage } from './usage.ts';

/** What to keep of a mount after an answer. `askedAt` is by `performance.now()`. */
type Keep<Kept> = (old: Kept | undefined, answer: Usage, askedAt: number) => Kept;

/** What a program keeps of each node's answers. */
export class Readings<Kept> {
  readonly #byNode = new Map<string, Map<string, Kept>>();
  readonly #keep: Keep<Kept>;
  #onChange: ((key: string, kept: Kept, node: string) => void) | undefined;

  constructor(keep: Keep<Kept>) {
    this.#keep = keep;
  }

  /** `undefined` if the pod's kubelet has not been asked. */
  readonly of = ({ nodeName = '', metadata }: MountingPod, claimName: string): Kept | undefined =>
    this.#byNode.get(nodeName)?.get(mountKey(metadata.uid, claimName));

  /** Wakes a claim, by its key, when what is kept of it is no longer the old value, and matters. */
  trigger(matters: (key: string, kept: Kept) => boolean = () => true): Trigger {
    return (wake) => {
      this.#onChange = (key, kept, node) => {
        if (matters(key, kept)) wake(key, `usage on ${node}`, { background: true });
      };
    };
  }

  record({ node, pods }: Question, answers: ReadonlyMap<string, Usage>, askedAt: number): void {
    const [before, after] = [this.#byNode.get(node), new Map<string, Kept>()];
    this.#byNode.set(node, after);
    for (const { metadata, mounts } of pods) {
      for (const { claimName: name } of mounts) {
        const key = mountKey(metadata.uid, name);
        const [old, answer] = [before?.get(key), answers.get(key)];
        if (!answer) continue;
        const kept = this.#keep(old, answer, askedAt);
        after.set(key, kept);
        if (kept !== old) this.#onChange?.(keyOf({ namespace: metadata.namespace, name }), kept, node);
      }
    }
  }

  forget(node: string): void {
    this.#byNode.delete(node);
  }
}
