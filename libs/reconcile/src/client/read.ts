import type { Trust } from './kubeconfig-file.ts';
import type { Endpoint } from './kubeconfig.ts';
import { Transport } from './transport.ts';

/** Another server that accepts the cluster's credentials, such as a kubelet. */
export interface Peer {
  /** Such as `https://10.0.0.4:10250`. It gets the credentials, so only HTTPS will do. */
  origin: string;
  /** A name that its certificate may carry in place of the origin's host. */
  alias?: string;
  /** A file of the authorities to trust. Default: the cluster's own. */
  caFile?: string;
  /** Trust any certificate. */
  insecure?: boolean;
}

/** Options of `api.read`. */
export interface ReadOptions {
  /** Default: the API server. */
  from?: Peer;
  /** Default: 30 s. */
  timeoutMs?: number;
  /** A longer reply is refused. Default: no limit. */
  maxBytes?: number;
}

/** One transport for each way of trusting, however many peers there are. */
export class Peers {
  readonly #endpoint: Endpoint;
  readonly #byTrust = new Map<string, Transport>();

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  transportTo(peer: Peer): Transport {
    if (!/^https:\/\//i.test(peer.origin)) throw new Error(`${peer.origin} is not an HTTPS address`);
    const id = JSON.stringify([peer.insecure, peer.caFile]);
    const transport = this.#byTrust.get(id) ?? this.#connect(peer);
    this.#byTrust.set(id, transport);
    return transport;
  }

  #connect(peer: Peer): Transport {
    return new Transport({ ...this.#endpoint, server: new URL(peer.origin) }, this.#trustIn(peer));
  }

  #trustIn({ insecure, caFile }: Peer): Trust {
    if (insecure) return { 'insecure-skip-tls-verify': true };
    if (caFile) return { 'certificate-authority': caFile };
    const authorities = Object.entries(this.#endpoint.cluster).filter(([key]) =>
      key.startsWith('certificate-authority'),
    );
    return Object.fromEntries(authorities);
  }
}
