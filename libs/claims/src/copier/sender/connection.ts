import { EventEmitter, once } from 'node:events';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { connect, type TLSSocket } from 'node:tls';
import { asFailure, EXIT, Failure } from '../contract.ts';
import { messagesFrom, send, TLS, type Change, type Reply } from '../protocol.ts';

/** A new NetworkPolicy takes a moment to reach the nodes. */
const CONNECT_MS = 30_000;
const TRY_MS = 3000;
const BATCH = { bytes: 2 ** 20, changes: 400 };
const BATCHES_IN_FLIGHT = 16;

/** The sender's end. It sends changes in batches, without waiting for each answer. */
export class Connection {
  /** The receiver has passed on the order for the last round. */
  isLastRoundDue = false;
  readonly #socket: TLSSocket;
  readonly #bytesPerMs: number;
  readonly #news = new EventEmitter();
  #failure: Failure | undefined;
  #batch: Change[] = [];
  #bytes = 0;
  #unanswered = 0;
  /** When the bandwidth allows the next batch. */
  #dueAt = 0;

  private constructor(socket: TLSSocket, bytesPerSecond: number) {
    this.#socket = socket;
    this.#bytesPerMs = bytesPerSecond / 1000;
    void this.#listen();
  }

  static async open(
    to: { host: string; port: number },
    key: Buffer,
    { bytesPerSecond = Infinity, connectMs = CONNECT_MS }: { bytesPerSecond?: number; connectMs?: number },
  ): Promise<Connection> {
    const pskCallback = (): { psk: Buffer; identity: string } => ({ psk: key, identity: 'sender' });
    const giveUpAt = performance.now() + connectMs;
    for (;;) {
      const socket = connect({ ...to, ...TLS, pskCallback, checkServerIdentity: () => undefined });
      try {
        await once(socket, 'connect', { signal: AbortSignal.timeout(TRY_MS) });
        // The receiver may be erasing an earlier sender's copy.
        await once(socket, 'secureConnect');
        return new Connection(socket, bytesPerSecond);
      } catch (error) {
        socket.destroy();
        if (performance.now() > giveUpAt)
          throw new Failure(
            `the sender cannot reach ${to.host}: ${asFailure(error).message}`,
            EXIT.unsuitable,
          );
        await sleep(500);
      }
    }
  }

  push(change: Change): void {
    this.#batch.push(change);
    if (change.type === 'write' && typeof change.data !== 'number') this.#bytes += change.data.length;
    if (this.#bytes >= BATCH.bytes || this.#batch.length >= BATCH.changes) this.#flush();
  }

  /** Whether more has been sent than the bandwidth allows by now. */
  get isAhead(): boolean {
    return this.#dueAt > performance.now();
  }

  /** Waits until there is room for more. */
  async pace(): Promise<void> {
    await nextTurn();
    await this.#until(() => this.#unanswered < BATCHES_IN_FLIGHT);
    if (this.isAhead) await sleep(this.#dueAt - performance.now());
  }

  /** Waits until all that was pushed is applied and read back. */
  async drain(): Promise<void> {
    if (this.#batch.length > 0) this.#flush();
    await this.#until(() => this.#unanswered === 0);
  }

  /** Waits for something that the last round need not wait for. */
  async untilLastRound(work: Promise<void> | undefined): Promise<void> {
    let isOver = false;
    void Promise.resolve(work)
      .then(() => (isOver = true))
      .catch((error: unknown) => (this.#failure ??= asFailure(error)))
      .finally(() => this.#news.emit('news'));
    await this.#until(() => isOver || this.isLastRoundDue);
  }

  #flush(): void {
    send(this.#socket, this.#batch);
    this.#unanswered++;
    this.#dueAt = Math.max(this.#dueAt, performance.now()) + this.#bytes / this.#bytesPerMs;
    [this.#batch, this.#bytes] = [[], 0];
  }

  async #until(isDone: () => boolean): Promise<void> {
    while (!isDone()) {
      if (this.#failure) throw this.#failure;
      await once(this.#news, 'news');
    }
  }

  async #listen(): Promise<void> {
    for await (const reply of messagesFrom<Reply>(this.#socket)) {
      if (reply.type === 'failed') this.#failure = new Failure(reply.message, reply.exitCode);
      else if (reply.type === 'applied') this.#unanswered--;
      else this.isLastRoundDue = true;
      this.#news.emit('news');
    }
    this.#failure ??= new Failure('the sender has lost the receiver', EXIT.interrupted);
    this.#news.emit('news');
  }
}
