// If `kubectl get pvc` works, so does the plugin. Controllers and the library connect by the same code.
import { afterAll, describe, expect, test } from '@jest/globals';
import { PersistentVolumeClaim } from '@stowage/reconcile';
import { eventually, startCluster, startProxy, tetheredFolder } from '@stowage/testing';
import { binOf } from '@stowage/tools';
import { execa } from 'execa';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { makeCertificates } from './logins/certificates.ts';
import { listening, LOGIN, startProxies } from './logins/proxies.ts';
import { BIN, CLAIM_SPEC } from './moves.ts';

const folder = await tetheredFolder();
const at = (name: string) => join(folder.path, name);
const text = await makeCertificates(folder.path);
const cluster = await startCluster({
  controllerManager: false,
  flags: {
    'kube-apiserver': {
      'client-ca-file': at('root.crt'),
      'tls-sni-cert-key': `${at('chain.crt')},${at('server.key')}:cluster.invalid`,
    },
  },
});
afterAll(() => Promise.all([cluster.stop(), folder.remove()]));
const { server, token, certificateAuthority } = cluster.admin;
const { port } = new URL(server);
const proxies = await startProxies(Number(port), {
  cert: await text('proxy.crt'),
  key: await text('proxy.key'),
});
const plain = JSON.parse(readFileSync((await startProxy(cluster)).kubeconfig, 'utf8')).clusters[0].cluster
  .server;

await cluster.api.create(PersistentVolumeClaim, {
  metadata: { namespace: 'default', name: 'orders' },
  spec: CLAIM_SPEC,
});
await cluster.kubectl('create', 'serviceaccount', 'reader');
await cluster.kubectl('create', 'clusterrole', 'reader', '--verb=list', '--resource=pvc,pods');
await cluster.kubectl(
  ...'create clusterrolebinding reader --clusterrole=reader --user=reader --user=étudiant --group=readers --serviceaccount=default:reader'.split(
    ' ',
  ),
);
const jwt = (await cluster.kubectl('create', 'token', 'reader')).trim();
writeFileSync(at('token'), `${token}\n`);
writeFileSync(at('both.crt'), (await text('root.crt')) + readFileSync(certificateAuthority, 'utf8'));
mkdirSync(at('.kube'));

// An issuer whose refresh tokens work once.
let renewals = 0;
const issuer = await listening(
  createServer((request, response) => {
    const tokens = () => ({ access_token: 'unused', id_token: jwt, refresh_token: `renewal-${++renewals}` });
    response.setHeader('content-type', 'application/json');
    response.end(
      JSON.stringify(request.method === 'GET' ? { token_endpoint: `http://${issuer}/token` } : tokens()),
    );
  }),
);
const oidc = (idToken: string, more = {}) => ({
  user: {
    'auth-provider': {
      name: 'oidc',
      config: { 'idp-issuer-url': `http://${issuer}`, 'client-id': 'cli', 'id-token': idToken, ...more },
    },
  },
});
const EXPIRED = `e30.${Buffer.from('{"exp":1}').toString('base64url')}.x`;

const V1 = 'client.authentication.k8s.io/v1';
const issuing = (status: object, apiVersion = V1) =>
  `printf %s '${JSON.stringify({ apiVersion, kind: 'ExecCredential', status })}'`;
const SIGN_IN = issuing({ token });
const plugin = (script: string, more = {}) => ({
  user: {
    exec: { apiVersion: V1, interactiveMode: 'IfAvailable', command: 'sh', args: ['-c', script], ...more },
  },
});

interface Setup {
  cluster?: object;
  user?: object;
  context?: object;
  env?: Record<string, string>;
  flags?: string[];
}

function prepare(setup: Setup) {
  const named = (part: string, entries: object) =>
    Object.entries(entries).map(([name, value]) => ({ name, [part]: value }));
  const good = { cluster: { server, 'certificate-authority': certificateAuthority }, user: { token } };
  const config = {
    ...{ apiVersion: 'v1', kind: 'Config', 'current-context': 'own' },
    contexts: named('context', { own: { cluster: 'own', user: 'own', ...setup.context } }),
    clusters: named('cluster', { own: { ...good.cluster, ...setup.cluster }, good: good.cluster }),
    users: named('user', { own: setup.user ?? good.user, good: good.user }),
  };
  writeFileSync(at('.kube/config'), JSON.stringify(config));
  proxies.asked.clear();
  const PATH = [dirname(cluster.programs.kubectl), dirname(process.execPath), '/usr/bin', '/bin'].join(
    delimiter,
  );
  return {
    env: { PATH, HOME: folder.path, ...setup.env },
    extendEnv: false,
    timeout: 120_000,
    reject: false,
    stdin: 'ignore',
    cwd: folder.path,
  } as const;
}

const KUBECTL = ['kubectl', 'get', 'pvc'];
const OURS = [BIN, 'report', '--usage-source=none'];

async function run([program, ...args]: string[], setup: Setup) {
  const { stdout, stderr } = await execa(program!, [...args, ...(setup.flags ?? [])], prepare(setup));
  return { works: stdout.includes('orders'), proxied: [...proxies.asked], stderr };
}

const trusting = (file?: string) => ({ 'certificate-authority': file && at(file) });
const byName = { 'tls-server-name': 'cluster.invalid' };
/** Only a proxy knows this name. */
const hidden = { server: `https://cluster.invalid:${port}`, ...trusting('root.crt') };
/** It leads to loopback, but Go does not take it for local. */
const anyAddress = { ...hidden, ...byName, server: `https://0.0.0.0:${port}` };
const viaEnv = (env: object, to = anyAddress) => ({
  cluster: to,
  env: { HTTPS_PROXY: `http://${proxies.http}`, ...env },
});
const via = (url: string) => ({ cluster: { ...hidden, 'proxy-url': url } });
const guest = LOGIN.replace(/[@/]/g, encodeURIComponent);
const certificate = { 'client-certificate': '../reader.crt', 'client-key': '../reader.key' };
const [cert, key] = [await text('reader.crt'), await text('reader.key')];

/** Each set-up works, or fails with these words. */
const TABLE: [name: string, setup: Setup, failure?: RegExp][] = [
  ['a token', {}],
  ['a token beside a file that is gone', { user: { tokenFile: 'gone', token } }],
  ['a wrong token', { user: { token: 's3cret' } }, /refused the credentials/],
  ['a token file', { user: { tokenFile: '../token', token: 'stale' } }],
  [
    'a token and a password',
    { user: { token, username: 'a', password: 's3cret' } },
    /both token and username/,
  ],
  ['a certificate in files', { user: certificate }],
  [
    'a certificate as data',
    { user: { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) } },
  ],
  [
    'empty fields',
    {
      cluster: { 'proxy-url': '', 'certificate-authority-data': '' },
      user: { ...certificate, token: '', exec: null },
    },
  ],
  ['a user that is not defined', { context: { user: 'gone' } }, /no user named "gone"/],
  ['the same, behind kubectl proxy', { context: { user: 'gone' }, cluster: { server: plain } }],
  ['a wrong token, which plain HTTP never sees', { user: { token: 's3cret' }, cluster: { server: plain } }],
  ['an address without a scheme', { cluster: { server: plain.replace('http://', '') } }],
  ['an address with a slash', { cluster: { server: `${server}/` } }],
  [
    "a pod's variables beside a kubeconfig",
    { env: { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: port } },
  ],

  ['a root, and another name', { cluster: { ...byName, ...trusting('root.crt') } }],
  ['an intermediate without its root', { cluster: { ...byName, ...trusting('intermediate.crt') } }],
  ["the server's own certificate", { cluster: { ...byName, ...trusting('server.crt') } }],
  [
    "the machine's authorities",
    { cluster: { ...byName, ...trusting() }, env: { SSL_CERT_FILE: at('root.crt') } },
  ],
  ['no authority', { cluster: trusting() }, /Cannot reach the API server at https:.*certificate/],
  [
    'a wrong authority',
    { cluster: trusting('root.crt'), env: { NODE_TLS_REJECT_UNAUTHORIZED: '0', NODE_NO_WARNINGS: '1' } },
    /certificate/,
  ],
  ['no check', { cluster: { ...trusting(), 'insecure-skip-tls-verify': true } }],
  [
    'no check, and an authority',
    { cluster: { 'insecure-skip-tls-verify': true } },
    /both certificate-authority and insecure/,
  ],

  ['HTTPS_PROXY', viaEnv({}, hidden as never)],
  ['https_proxy without a scheme', viaEnv({ HTTPS_PROXY: '', https_proxy: proxies.http })],
  [
    'HTTP_PROXY and ALL_PROXY, which do not apply',
    viaEnv({ HTTPS_PROXY: '', HTTP_PROXY: proxies.http, ALL_PROXY: proxies.http }),
  ],
  ['HTTPS_PROXY and loopback', { env: { HTTPS_PROXY: proxies.http } }],
  ...['*', 'example.org, 0.0.0.0', '0.0.0.0/8', '10.0.0.0/8', `0.0.0.0:${port}`, '0.0.0.0:1', '.0.0.0'].map(
    (NO_PROXY): [string, Setup] => [`NO_PROXY=${NO_PROXY}`, viaEnv({ NO_PROXY })],
  ),
  [
    'a NO_PROXY of other names',
    viaEnv({ no_proxy: 'luster.invalid,.cluster.invalid,cluster.invalid:1' }, hidden as never),
  ],
  ['a proxy-url, which NO_PROXY leaves alone', { ...via(`http://${proxies.http}`), env: { NO_PROXY: '*' } }],
  ['a proxy with a password', via(`http://${guest}@${proxies.guardedHttp}`)],
  [
    'a wrong one',
    via(`http://clerk:s3cret@${proxies.guardedHttp}`),
    /cluster.invalid:\d+ through the proxy http:..127.0.0.1:\d+: the proxy answered 407/,
  ],
  ['an HTTPS proxy', via(`https://${proxies.https}`)],
  [
    'one that is not trusted',
    { cluster: { 'proxy-url': `https://${proxies.https}` } },
    /through the proxy https:.*certificate/,
  ],
  ['a SOCKS proxy', via(`socks5://${proxies.socks}`)],
  ['one with a password', via(`socks5://${guest}@${proxies.guardedSocks}`)],
  ['one in HTTPS_PROXY', viaEnv({ HTTPS_PROXY: `socks5://${proxies.socks}` })],
  [
    'a proxy of no known kind',
    via('ftp://clerk:s3cret@127.0.0.1'),
    /proxy-url is no http, https or socks5 address/,
  ],
  [
    'a tunnel to an address',
    {
      cluster: {
        ...trusting('both.crt'),
        'proxy-url': `http://${proxies.http.replace('127.0.0.1', 'localhost')}`,
      },
    },
  ],
  [
    "a certificate for the proxy's address, and not the server's",
    { cluster: { server: anyAddress.server, 'proxy-url': `http://${proxies.http}` } },
    /does not match/,
  ],

  ['a plugin', plugin(SIGN_IN)],
  [
    'one of v1beta1',
    plugin(issuing({ token }, `${V1}beta1`), { apiVersion: `${V1}beta1`, interactiveMode: undefined }),
  ],
  ['one with variables', plugin(`[ "$A" = "b c" ] && ${SIGN_IN}`, { env: [{ name: 'A', value: 'b c' }] })],
  ['one that issues a certificate', plugin(issuing({ clientCertificateData: cert, clientKeyData: key }))],
  ['one that reads its input', plugin(`cat; ${SIGN_IN}`)],
  ['one beside a token, which is not run', { user: { ...plugin('exit 1').user, token } }],
  ['one that fails', plugin('exit 3'), /plugin sh failed with 3/],
  [
    'one that is not installed',
    plugin('', { command: 'absent', installHint: 'Ask the help desk' }),
    /plugin absent cannot be run.*Ask the help desk/,
  ],
  ['one that prints something else', plugin('echo "{s3cret"'), /printed no ExecCredential/],
  ['one that issues nothing', plugin(issuing({})), /neither a token/],
  ['one that needs a terminal', plugin(SIGN_IN, { interactiveMode: 'Always' }), /needs a terminal/],
  ['an OIDC token', oidc(jwt)],
  ['one that has expired', oidc(EXPIRED, { 'refresh-token': 'first' })],

  ['--token', { ...plugin('exit 1'), flags: ['--token', token] }],
  [
    '--cluster and --user',
    { cluster: trusting(), user: { token: 'wrong' }, flags: ['--cluster=good', '--user=good'] },
  ],
  ['a --user that is not defined', { flags: ['--user=gone'] }, /no user named "gone"/],
  [
    'flags alone',
    {
      env: { KUBECONFIG: at('absent') },
      flags: ['-s', server, '--token', token, '--certificate-authority', certificateAuthority],
    },
  ],
  ['--insecure-skip-tls-verify', { cluster: trusting('root.crt'), flags: ['--insecure-skip-tls-verify'] }],
  ['--tls-server-name', { cluster: trusting('root.crt'), flags: ['--tls-server-name=cluster.invalid'] }],
  [
    '--client-certificate',
    { user: {}, flags: ['--client-certificate=reader.crt', '--client-key=reader.key'] },
  ],
  ['--as', { flags: ['--as=étudiant'] }],
  ['--as someone without rights', { flags: ['--as=nobody'] }, /persistentvolumeclaims/],
  ['--as-group', { flags: ['--as=nobody', '--as-group=readers', '--as-group=others', '--as-uid=7'] }],
  ['--as-group alone', { flags: ['--as-group=readers'] }, /but no user/],
  [
    'extra fields of impersonation',
    { user: { token, as: 'reader', 'as-user-extra': { 'example.org/reason': ['audit'] } } },
  ],
  ['--request-timeout=0', { flags: ['--request-timeout=0'] }],
];

test.each(TABLE.map(([name, setup, failure]) => ({ name, setup, failure })))(
  'as kubectl: $name',
  async ({ setup, failure }) => {
    const [theirs, ours] = [await run(KUBECTL, setup), await run(OURS, setup)];
    expect(theirs).toMatchObject({ works: !failure });
    expect(ours).toEqual({ ...theirs, stderr: failure ? expect.stringMatching(failure) : '' });
    expect(ours.stderr).not.toMatch(/\n|s3cret/);
  },
);

describe('a credential plugin', () => {
  const info = async (command: string[], setup: Setup) => {
    await run(command, setup);
    return JSON.parse(await text('info'));
  };
  const telling = (more: object) => plugin(`echo "$KUBERNETES_EXEC_INFO" >info; ${SIGN_IN}`, more);

  test.each([true, false])(
    'is told what kubectl tells it, with provideClusterInfo %s',
    async (provideClusterInfo) => {
      const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'shop' } }];
      const setup = {
        ...telling({ provideClusterInfo }),
        cluster: { ...via(`http://${proxies.http}`).cluster, ...byName, extensions },
      };
      const theirs = await info(KUBECTL, setup);
      rmSync(at('info'));
      expect(await info(OURS, setup)).toEqual(theirs);
    },
  );

  test.each([
    ['IfAvailable', true],
    ['Always', true],
    ['Never', false],
  ])('on a terminal, has it by the mode %s: %s', async (interactiveMode, interactive) => {
    const setup = plugin(`echo "$KUBERNETES_EXEC_INFO" >info; [ -t 0 ] && touch terminal; ${SIGN_IN}`, {
      interactiveMode,
    });
    rmSync(at('terminal'), { force: true });
    const { spec } = await info(['script', '-qec', OURS.join(' '), '/dev/null'], setup);
    expect([spec.interactive, existsSync(at('terminal'))]).toEqual([interactive, interactive]);
  });

  test('shows its code at once, may take longer than a request, and is run once', async () => {
    const setup = plugin(
      `echo Enter CODE >&2; until [ -e signed-in ]; do sleep 0.1; done; sleep 5; ${SIGN_IN}`,
    );
    const child = execa(BIN, [...OURS.slice(1), '--request-timeout=4s'], prepare(setup));
    await new Promise((resolve) => child.stderr.once('data', resolve));
    writeFileSync(at('signed-in'), '');
    expect(await child).toMatchObject({ exitCode: 0, stderr: 'Enter CODE' });
  });

  test('is run again if the server refuses its credential', async () => {
    const setup = plugin(
      `if [ -e tried ]; then ${SIGN_IN}; else touch tried; ${issuing({ token: 'revoked' })}; fi`,
    );
    expect(await run(OURS, setup)).toMatchObject({ works: true });
  });
});

test("an OIDC token's renewal is stored, so that kubectl goes on working", async () => {
  await run(OURS, oidc(EXPIRED, { 'refresh-token': 'first' }));
  expect(await text('.kube/config')).toContain(`refresh-token: renewal-${renewals}`);
});

test('a proxy that never answers is given up', async () => {
  const { stderr } = await run(OURS, { ...via(`http://${proxies.silent}`), flags: ['--request-timeout=1s'] });
  expect(stderr).toMatch(/through the proxy \S+ GET \/api timed out$/);
});

test('a controller watches through a proxy, and renews a credential when it expires', async () => {
  const expiring = issuing({ token, expirationTimestamp: 'SOON' }).replace(
    'SOON',
    `'$(date -u -d +2sec +%FT%TZ)'`,
  );
  const options = prepare({ ...viaEnv({}, hidden as never), ...plugin(`echo >>runs; ${expiring}`) });
  await cluster.apply((await execa(binOf('volume-decorator'), ['crds'])).stdout);
  const flags = ['--usage-source=none', '--metrics-bind-address=0', '--health-probe-bind-address=0'];
  const controller = execa(binOf('volume-decorator'), flags, options);
  try {
    let made = 0;
    await eventually(async () => {
      const name = `late-${++made}`;
      await cluster.api.create(PersistentVolumeClaim, {
        metadata: { namespace: 'default', name },
        spec: CLAIM_SPEC,
      });
      await cluster.kubectl('wait', '--for=create', `persistentvolumeclaimruntime/${name}`);
      return made > 1 && (await text('runs')).length > 1;
    });
    expect([...proxies.asked]).toEqual(['cluster.invalid']);
  } finally {
    controller.kill();
    await controller;
  }
});
