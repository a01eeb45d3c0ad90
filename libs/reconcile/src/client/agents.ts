import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { existsSync, readFileSync } from 'node:fs';
import http, { type Agent } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import type { Socket } from 'node:net';
import { createSecureContext, rootCertificates, type ConnectionOptions } from 'node:tls';
import { SocksProxyAgent } from 'socks-proxy-agent';

const KEEP_ALIVE = { keepAlive: true, timeout: 30_000 };
/** Where distributions keep the authorities that the machine trusts. Node.js 20 reads none of them. */
const SYSTEM_AUTHORITIES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

export type Tls = Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;

/** The pools of connections for one set of certificates: one for each proxy, and one for none. */
export class Agents {
  readonly #tls: ConnectionOptions;
  readonly #byProxy = new Map<string | undefined, Agent>();

  /** Without `tls`, they speak plain HTTP. */
  constructor(tls?: Tls) {
    const { ca, cert, key, ...rest } = tls ?? {};
    // Go trusts any certificate that it is given, be it a root or not.
    this.#tls = tls
      ? {
          ...rest,
          secureContext: createSecureContext({
            ca: ca ?? systemAuthorities(),
            cert,
            key,
            allowPartialTrustChain: true,
          }),
        }
      : {};
  }

  through(proxy: URL | undefined): Agent {
    const agent = this.#byProxy.get(proxy?.href) ?? this.#create(proxy);
    this.#byProxy.set(proxy?.href, agent);
    return agent;
  }

  /** One connection that died in silence makes its idle neighbours suspect. */
  closeIdleConnections(): void {
    for (const agent of this.#byProxy.values())
      for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
  }

  #create(proxy: URL | undefined): Agent {
    // As in Go, an HTTPS proxy is checked as the server is.
    const options = { ...this.#tls, ...KEEP_ALIVE };
    const agent = agentOf(proxy, options) as Agent & { options: object };
    Object.assign(agent.options, options);
    // Node names a pool by all of its options, three times for each request. Here they never differ.
    const getName = ({ host, port }: RequestOptions = {}): string => `${String(host)}:${String(port)}`;
    return Object.assign(agent, { getName });
  }
}

/** The library would keep its socket for ever to a proxy that never answers. */
class TunnelAgent extends HttpsProxyAgent<string> {
  override async connect(...args: Parameters<HttpsProxyAgent<string>['connect']>): Promise<Socket> {
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(), KEEP_ALIVE.timeout);
    Object.assign(this.connectOpts, { signal: silence.signal });
    return super.connect(...args).finally(() => clearTimeout(timer));
  }
}

function agentOf(proxy: URL | undefined, options: ConnectionOptions & typeof KEEP_ALIVE): Agent {
  const isSecure = options.secureContext !== undefined;
  if (!proxy) return new (isSecure ? https : http).Agent(options);
  // In Go it is always the proxy that looks the name up.
  if (proxy.protocol.startsWith('socks'))
    return new SocksProxyAgent(proxy.href.replace(/^\w+/, 'socks5h'), { keepAlive: true });
  return isSecure ? new TunnelAgent(proxy, options) : new HttpProxyAgent(proxy, options);
}

function systemAuthorities({ SSL_CERT_FILE = '', NODE_EXTRA_CA_CERTS = '' } = process.env): string[] {
  const files = [SSL_CERT_FILE, NODE_EXTRA_CA_CERTS, ...SYSTEM_AUTHORITIES].filter((path) =>
    existsSync(path),
  );
  return [...rootCertificates, ...files.map((path) => readFileSync(path, 'utf8'))];
}
