// Which proxy a request takes, by Go's rules, which differ from curl's and Node's.
import { BlockList, isIP } from 'node:net';
import { withScheme } from './kubeconfig.ts';

const SCHEMES = ['http:', 'https:', 'socks5:', 'socks5h:'];
const LOOPBACK = ['127.0.0.0/8', '::1'];

/** A kubeconfig's `proxy-url` holds for every address. The environment's proxy does not for local ones. */
export function proxyFor(url: URL, proxyUrl: string | undefined, env = process.env): URL | undefined {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const exempt = [...LOOPBACK, ...variable('NO_PROXY').toLowerCase().split(',')];
  const isDirect = url.hostname === 'localhost' || exempt.some((entry) => covers(entry.trim(), url));
  const address = proxyUrl ?? (isDirect ? '' : variable(name));
  if (!address) return undefined;
  const proxy = URL.parse(withScheme(address));
  // Its text may hold a password.
  if (!proxy || !SCHEMES.includes(proxy.protocol))
    throw new Error(`${proxyUrl ? "The kubeconfig's proxy-url" : name} is no http, https or socks5 address`);
  return proxy;
}

/** Without the brackets of an IPv6 address. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '');
}

function covers(entry: string, url: URL): boolean {
  const host = hostOf(url);
  const [, network = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (bits) return isWithin(host, network, Number(bits));
  const [, name = entry, port] = /^\[(.+)\]:(\d+)$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  if (isIP(name) || isIP(host)) return entry === '*' || isWithin(host, name);
  // A leading dot leaves the domain itself out.
  const domain = name.replace(/^\*\./, '.');
  return entry === '*' || host === domain || (domain !== '' && host.endsWith(domain.replace(/^\.?/, '.')));
}

function isWithin(address: string, network: string, bits?: number): boolean {
  const [family, size] = isIP(network) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (!isIP(network) || isIP(address) !== isIP(network) || (bits ?? size) > size) return false;
  const subnet = new BlockList();
  subnet.addSubnet(network, bits ?? size, family);
  return subnet.check(address, family);
}
