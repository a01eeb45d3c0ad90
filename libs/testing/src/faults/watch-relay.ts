import type { IncomingMessage, ServerResponse } from 'node:http';
import type { SeenRequest } from './request.ts';

/** An open watch, whose events can be held back. */
export class WatchRelay {
  readonly request: SeenRequest;
  /** When the first event that is now held arrived. */
  heldSince: number | undefined;
  readonly #client: ServerResponse;
  readonly #isStalled: () => boolean;
  #held: string[] = [];
  #ended = false;

  constructor(
    request: SeenRequest,
    server: IncomingMessage,
    client: ServerResponse,
    isStalled: () => boolean,
  ) {
    this.request = request;
    this.#client = client;
    this.#isStalled = isStalled;
    let unfinished = '';
    server.setEncoding('utf8').on('data', (chunk: string) => {
      const lines = (unfinished + chunk).split('\n');
      unfinished = lines.pop() ?? '';
      this.#held.push(...lines);
      if (lines.length > 0) this.heldSince ??= performance.now();
      this.flush();
    });
    server.on('end', () => {
      this.#ended = true;
      this.flush();
    });
  }

  flush(): void {
    if (this.#isStalled() || this.#client.writableEnded) return;
    for (const line of this.#held.splice(0)) this.#client.write(`${line}\n`);
    this.heldSince = undefined;
    if (this.#ended) this.#client.end();
  }

  /** Ends it as the server ends a watch that has fallen too far behind. What was held is never delivered. */
  expire(): void {
    const object = { kind: 'Status', code: 410, reason: 'Expired', message: 'too old resource version' };
    if (!this.#client.writableEnded) this.#client.end(`${JSON.stringify({ type: 'ERROR', object })}\n`);
    this.heldSince = undefined;
  }
}
