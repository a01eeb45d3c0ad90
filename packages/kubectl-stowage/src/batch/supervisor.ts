import type { Intent } from '@stowage/claims';
import { durationText, Pod, StatefulSet, type LabelSelector } from '@stowage/reconcile';
import type { Group } from '../moves/group.ts';
import type { MoveRun } from '../moves/run.ts';
import type { Member } from './groups.ts';
import { whyReplicaWaits } from './replicas.ts';

/** Keeps one group of claims from taking a second replica down, and from holding up the rest for ever. */
export class Supervisor {
  /** It has waited too long, as the workload's other claims would. */
  hasGivenUp = false;
  readonly #run: MoveRun;
  readonly #members: readonly Member[];
  readonly #waitsForPods: boolean;
  #waitingSince: number | undefined;

  constructor(run: MoveRun, members: readonly Member[], { waitsForPods }: { waitsForPods: boolean }) {
    this.#run = run;
    this.#members = members;
    this.#waitsForPods = waitsForPods;
  }

  readonly supervise = async ({ followers }: Group): Promise<Pick<Intent, 'hold' | 'rollback'>> => {
    const { timeout, evict } = this.#run.flags;
    const notes = followers.flatMap(({ journal }) => journal.note ?? []);
    if (!evict && !this.#waitsForPods && notes.some(({ inUse }) => inUse))
      return { rollback: { reason: 'it has come into use. Pass --evict', failed: false } };

    const note = notes.find(({ inUse }) => !inUse);
    this.#waitingSince = note && (this.#waitingSince ?? performance.now());
    this.hasGivenUp ||= performance.now() - (this.#waitingSince ?? Infinity) > timeout * 1000;
    if (note && this.hasGivenUp)
      return {
        rollback: { reason: `it has waited for ${durationText(timeout)} (${note.text})`, failed: true },
      };
    return { hold: evict ? await this.#whyWait().catch(() => 'its StatefulSet cannot be read') : undefined };
  };

  async #whyWait(): Promise<string | undefined> {
    const { api } = this.#run;
    const listed = this.#members.flatMap(({ consumers }) => consumers).find(({ set }) => set)?.set;
    if (!listed) return undefined;
    const { namespace, name } = listed.metadata;
    const [set, pods] = await Promise.all([
      api.get(StatefulSet, listed.metadata),
      api.list(Pod, { namespace, labels: listed.spec?.selector as LabelSelector }),
    ]);
    const claims = this.#members.map(({ claim }) => claim.metadata.name);
    return set
      ? whyReplicaWaits(set, pods, claims, Date.now())
      : `it waits for StatefulSet ${name}, which is gone`;
  }
}
