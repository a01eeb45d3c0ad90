import { hostname } from 'node:os';
import type { Client } from '../client/client.ts';
import { Event } from '../kinds/builtin.ts';
import type { Kind } from '../kinds/kind.ts';
import { microTimestamp, type KubeObject, type Manifest } from '../kinds/object.ts';
import type { Api } from './api.ts';
import { ConflictError } from './errors.ts';
import { digest, Recent } from './recent.ts';
import { clipped, printable } from './text.ts';

const MAX_WAITING = 1000;
const NOTE_BYTES = 1024;
const RECHECK_MS = 10 * 60_000;

/** What an Event says. */
export interface Notice {
  type: 'Normal' | 'Warning';
  /** One word in CamelCase. */
  reason: string;
  message: string;
}

/** Where a controller's Events go. */
export interface EventSink {
  record(kind: Kind, object: KubeObject, notice: Notice): void;
}

export interface RecorderOptions {
  api: Api;
  client: Client;
  reporter: string;
  onError: (error: unknown) => void;
}

/**
 * Sends Events in the background, so that a lost one fails no reconcile. An Event is named for its content and
 * for the generation of its object, so a standing state is recorded once, across restarts too.
 */
export class Recorder implements EventSink {
  readonly #options: RecorderOptions;
  readonly #recent = new Recent();
  #tail = Promise.resolve();
  #waiting = 0;

  constructor(options: RecorderOptions) {
    this.#options = options;
  }

  record(kind: Kind, object: KubeObject, notice: Notice): void {
    const { uid, generation, resourceVersion } = object.metadata;
    const id = digest([uid, generation ?? resourceVersion, notice.type, notice.reason, notice.message]);
    if (this.#recent.has(id)) return;
    if (this.#waiting >= MAX_WAITING) {
      this.#options.onError(new Error(`More than ${MAX_WAITING} Events are waiting to be sent`));
      return;
    }
    this.#recent.set(id, true, { maxAge: RECHECK_MS });
    this.#waiting++;
    this.#tail = this.#tail
      .then(() => this.#send(id, kind, object, notice))
      .catch((error: unknown) => {
        this.#recent.delete(id);
        if (!(error instanceof ConflictError)) this.#options.onError(error);
      })
      .finally(() => this.#waiting--);
  }

  flush(): Promise<void> {
    return this.#tail;
  }

  async #send(id: string, kind: Kind, object: KubeObject, { type, reason, message }: Notice): Promise<void> {
    const { api, client, reporter } = this.#options;
    const { name, namespace, uid } = object.metadata;
    const event: Manifest<Event> = {
      // Events about cluster-scoped objects are accepted only in `default`.
      metadata: { name: `${kind.kind.toLowerCase()}.${id}`, namespace: namespace ?? 'default' },
      regarding: { apiVersion: await client.apiVersionOf(kind), kind: kind.kind, name, namespace, uid },
      eventTime: microTimestamp(),
      type,
      reason,
      action: 'Reconcile',
      note: clipped(printable(message), NOTE_BYTES),
      reportingController: reporter,
      reportingInstance: clipped(hostname(), 128),
    };
    if (!(await api.get(Event, event.metadata))) await api.create(Event, event);
  }
}
