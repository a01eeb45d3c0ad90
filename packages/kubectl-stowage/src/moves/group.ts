import {
  liveMove,
  openMove,
  STAGE,
  type Intent,
  type Move,
  type Rollback,
  type Stage,
} from '@stowage/claims';
import { messageOf, PersistentVolumeClaim, type Ref } from '@stowage/reconcile';
import { Follower } from './follower.ts';
import { whyNotEvictYet } from './replicas.ts';
import type { ClaimRun, MoveRun } from './run.ts';

const ABORTED = { reason: 'it was aborted', failed: true };

/** The open moves of one pod's claims. What each may do follows from where the others are, so a new process can take over. */
export class Group {
  readonly followers: Follower[] = [];
  /** How many are yet to begin. */
  awaited = 0;
  /** Why all go back, unless one is committed. */
  rollback: Rollback | undefined;
  readonly #run: MoveRun;
  readonly #runFor: (claim: Required<Ref>) => ClaimRun;
  /** A companion had ended on its new volume before this run. */
  #hasOneMoved = false;

  constructor(run: MoveRun, runFor: (claim: Required<Ref>) => ClaimRun) {
    this.#run = run;
    this.#runFor = runFor;
    this.rollback = run.flags.abort ? ABORTED : undefined;
  }

  get isLocked(): boolean {
    return this.#hasOneMoved || this.followers.some(({ stage }) => stage >= STAGE.locked);
  }

  /** Each new volume is made where the earlier ones are, so the next move begins once that is known. */
  get isPlaced(): boolean {
    return this.followers.every(({ journal, stage }) => journal.target.volume ?? stage > STAGE.copying);
  }

  get isReturning(): boolean {
    return this.#rollbackFor(undefined) !== undefined;
  }

  async open(move: Move): Promise<void> {
    this.#follow(await openMove(this.#run.api, move));
  }

  /** Takes over unfinished moves, and their companions'. `planned` are the claims that this run can begin to move. */
  async resume(moves: readonly Move[], planned: readonly string[]): Promise<void> {
    const { api } = this.#run;
    moves.forEach((move) => this.#follow(move));
    const missing: string[] = [];
    for (const { journal } of this.followers)
      for (const { name, volume } of journal.companions ?? []) {
        if (this.followers.some(({ run }) => run.claim.name === name)) continue;
        const ref = { namespace: journal.claim.namespace, name };
        const move = await liveMove(api, ref);
        const claim = move ? undefined : await api.get(PersistentVolumeClaim, ref);
        if (move) this.#follow(move);
        else if (claim?.spec?.volumeName !== volume) this.#hasOneMoved ||= claim !== undefined;
        else if (journal.phase === 'Copying' && !planned.includes(name)) missing.push(name);
      }
    if (missing[0] && !this.isReturning && !this.#isCommitted(undefined))
      throw new Error(
        `It moves together with claim ${missing[0]}, which is not being moved. Aim at their workload`,
      );
  }

  /** Why the pods are not to be evicted yet. */
  async whyHold(): Promise<string | undefined> {
    const { api, flags } = this.#run;
    const claims = this.followers.map(({ run }) => run.claim);
    if (!claims[0] || !flags.evict || this.isLocked) return undefined;
    return whyNotEvictYet(
      api,
      claims[0].namespace,
      claims.map(({ name }) => name),
    ).catch(messageOf);
  }

  intentOf(follower: Follower, { hold }: Pick<Intent, 'hold'>): Intent {
    const stages = this.followers.filter((other) => other !== follower).map(({ stage }) => stage);
    return {
      evict: this.#run.flags.evict,
      rollback: this.#rollbackFor(follower),
      hold: this.isLocked ? undefined : hold,
      companions: Math.min(...stages, this.awaited > 0 ? STAGE.copying : STAGE.decided) as Stage,
    };
  }

  /** Once one is committed, the pod can run only where that one's new volume is. */
  #rollbackFor(follower: Follower | undefined): Rollback | undefined {
    if (this.#isCommitted(follower)) return undefined;
    const other = this.followers.find((each) => each !== follower && each.journal.phase === 'Returning');
    return (
      this.rollback ??
      (other && { reason: `claim ${other.run.claim.name} of the same pod is going back`, failed: false })
    );
  }

  #isCommitted(except: Follower | undefined): boolean {
    return (
      this.#hasOneMoved ||
      this.followers.some((each) => each !== except && each.journal.phase === 'Committed')
    );
  }

  #follow(move: Move): void {
    const { namespace, name } = move.journal.claim;
    this.followers.push(new Follower(this.#runFor({ namespace, name }), move));
  }
}
