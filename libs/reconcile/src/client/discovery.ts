import { resourceOf, type Kind } from '../kinds/kind.ts';
import { versionPath } from './call.ts';
import { hasCode, NotServedError } from './errors.ts';
import type { Transport } from './transport.ts';

/** Finds which of a kind's versions the cluster serves. */
export class Discovery {
  readonly #transport: Transport;
  readonly #known = new Map<Kind, string | Promise<string>>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** The version to use. The server is asked only when there is a choice. */
  versionOf(kind: Kind): string | Promise<string> {
    if (kind.versions.length === 1) return kind.versions[0];
    const version = this.#known.get(kind) ?? this.#learn(kind);
    this.#known.set(kind, version);
    return version;
  }

  async #learn(kind: Kind): Promise<string> {
    try {
      const version = await this.ask(kind);
      this.#known.set(kind, version);
      return version;
    } catch (error) {
      this.forget(kind);
      throw error;
    }
  }

  forget(kind: Kind): void {
    this.#known.delete(kind);
  }

  async ask(kind: Kind): Promise<string> {
    for (const version of kind.versions) {
      try {
        const reply = await this.#transport.json({ method: 'GET', path: versionPath(kind, version) });
        const { resources } = reply as { resources: { name: string }[] };
        if (resources.some(({ name }) => name === kind.plural)) return version;
      } catch (error) {
        if (!hasCode(error, 404)) throw error;
      }
    }
    throw notServed(kind);
  }
}

export function notServed(kind: Kind): NotServedError {
  return new NotServedError(
    `The cluster does not serve ${resourceOf(kind)} (${kind.versions.join(', ')}). Is its CRD installed?`,
  );
}
