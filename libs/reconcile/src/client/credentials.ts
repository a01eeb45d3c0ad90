import { Agents } from './agents.ts';
import type { Credential } from './credential-plugin.ts';
import { messageOf } from './errors.ts';
import type { Trust } from './kubeconfig-file.ts';
import type { Endpoint } from './kubeconfig.ts';
import { logIn, type Login } from './login.ts';

const RELOAD_EVERY_MS = 60_000;

export interface Authorization extends Login {
  agents: Agents;
  /** As `Date.now()` counts. */
  expires: number;
}

/** Keeps credentials fresh, and its connections for as long as the certificates stay the same. */
export class Credentials {
  readonly #endpoint: Endpoint;
  readonly #trust: Trust;
  #current: Authorization | undefined;
  #loading: Promise<Authorization> | undefined;
  #refused: Credential | undefined;

  constructor(endpoint: Endpoint, trust: Trust) {
    this.#endpoint = endpoint;
    this.#trust = trust;
  }

  /** A promise only while they load. */
  get(): Authorization | Promise<Authorization> {
    if (this.#current && Date.now() < this.#current.expires) return this.#current;
    return (this.#loading ??= this.#load()
      .catch((cause: unknown) => {
        throw new Error(
          `Cannot load the credentials for ${this.#endpoint.server.origin}: ${messageOf(cause)}`,
          { cause },
        );
      })
      .finally(() => (this.#loading = undefined)));
  }

  /** Forgets what the server has refused, unless it has been replaced already. */
  forget(refused: Authorization, byPeer: boolean): void {
    if (refused !== this.#current) return;
    refused.expires = 0;
    // A peer's refusal is no reason to make a person sign in again.
    if (!byPeer) this.#refused = refused.credential;
  }

  async #load(): Promise<Authorization> {
    const login = await logIn(this.#endpoint, this.#trust, this.#refused);
    const last = this.#current;
    const agents =
      last && JSON.stringify(last.tls) === JSON.stringify(login.tls) ? last.agents : new Agents(login.tls);
    const expiry = Date.parse(login.credential?.expirationTimestamp ?? '') || Infinity;
    return (this.#current = { ...login, agents, expires: Math.min(expiry, Date.now() + RELOAD_EVERY_MS) });
  }
}
