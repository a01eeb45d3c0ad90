// The protocol of client.authentication.k8s.io.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { parseDocument } from 'yaml';
import { stated, type Cluster, type Exec } from './kubeconfig-file.ts';

const GROUP = 'client.authentication.k8s.io';
/** A person may be signing in, with a code that lasts this long. */
const SIGN_IN_MS = 900_000;

/** What a plugin issues. */
export interface Credential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

/** For the whole process, since a plugin may ask a person to sign in. */
const issued = new Map<string, Promise<Credential>>();

/** Runs the plugin, unless its last credential still holds and is not the one that the server has `refused`. */
export async function credentialFrom(
  exec: Exec,
  cluster: Cluster,
  refused?: Credential,
): Promise<Credential> {
  const key = JSON.stringify([exec, cluster]);
  const known = issued.get(key);
  const last = await known;
  if (last && last !== refused && !(Date.parse(last.expirationTimestamp ?? '') <= Date.now())) return last;
  // Unless another caller has just begun to.
  const current = issued.get(key);
  if (current && current !== known) return current;
  const running = run(exec, cluster);
  issued.set(key, running);
  running.catch(() => issued.delete(key));
  return running;
}

async function run(exec: Exec, cluster: Cluster): Promise<Credential> {
  const {
    apiVersion = '',
    command = '',
    args = [],
    env = [],
    interactiveMode = 'IfAvailable',
    installHint,
  } = exec;
  const fail = (problem: string): never => {
    throw new Error(`The credential plugin ${command} ${problem}`);
  };
  if (![`${GROUP}/v1`, `${GROUP}/v1beta1`].includes(apiVersion))
    fail(`needs the apiVersion ${GROUP}/v1, not "${apiVersion}"`);
  const interactive = interactiveMode !== 'Never' && Boolean(process.stdin.isTTY as boolean | undefined);
  if (interactiveMode === 'Always' && !interactive) fail('needs a terminal, by its interactiveMode');

  const spec = { interactive, cluster: exec.provideClusterInfo ? infoOn(cluster) : undefined };
  const child = spawn(command, args, {
    env: {
      ...process.env,
      ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
    },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const stop = (): void => {
    child.kill();
    child.stdout.destroy();
  };
  const timer = setTimeout(stop, SIGN_IN_MS);
  process.once('exit', stop);
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')])
    .catch((error: unknown) =>
      fail(
        child.killed
          ? 'did not finish in time'
          : `cannot be run (${String((error as NodeJS.ErrnoException).code)}). ${installHint ?? 'Is it installed?'}`,
      ),
    )
    .finally(() => {
      clearTimeout(timer);
      process.off('exit', stop);
    });
  if (child.exitCode !== 0) fail(`failed with ${String(child.exitCode ?? child.signalCode)}`);

  // The output holds a secret, so no message quotes it.
  const document = parseDocument(output);
  const reply = (document.errors.length > 0 ? null : document.toJS()) as {
    apiVersion?: string;
    status?: Credential;
  } | null;
  const { token, clientCertificateData: certificate, clientKeyData: key } = reply?.status ?? {};
  if (reply?.apiVersion !== apiVersion) fail(`printed no ExecCredential of ${apiVersion}`);
  if (!certificate !== !key || !(token || key)) fail('gave neither a token, nor a certificate with its key');
  return stated(reply?.status ?? {});
}

function infoOn(cluster: Cluster): object {
  const { extensions, 'certificate-authority': file, ...fields } = cluster;
  return {
    ...fields,
    ...(file && { 'certificate-authority-data': readFileSync(file, 'base64') }),
    config: extensions?.find(({ name }) => name === `${GROUP}/exec`)?.extension ?? null,
  };
}
