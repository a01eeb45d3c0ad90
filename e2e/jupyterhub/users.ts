// What users do, through the hub's proxy.
import { eventually } from '@stowage/testing';
import { get, type IncomingMessage } from 'node:http';
import { kubectl } from '../support.ts';
import { PATIENCE } from '../workloads.ts';
import { NAMESPACE, PROXY_URL } from './chart.ts';

async function tokenOfService() {
  const path = String.raw`jsonpath={.data.hub\.services\.test\.apiToken}`;
  return atob(await kubectl('get', 'secret', 'hub', '-n', NAMESPACE, '-o', path));
}
let token: string | undefined;

async function call(method: string, path: string, body?: object) {
  const headers = { authorization: `token ${(token ??= await tokenOfService())}` };
  const response = await fetch(PROXY_URL + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
  return text;
}

// The hub ties the login form to this.
const BROWSER = { 'user-agent': 'test' };

const cookiesOf = (headers: string[] = []) => headers.map((header) => header.split(';')[0]).join('; ');

/** The cookies of a browser that has logged in. The chart's default authenticator takes any password. */
async function logIn(username: string) {
  const url = `${PROXY_URL}/hub/login`;
  // The hub sets no cookie for `fetch`, which says that it is not navigating.
  const form = await new Promise<IncomingMessage>((resolve, reject) =>
    get(url, { headers: BROWSER }, resolve).on('error', reject),
  );
  const cookie = cookiesOf(form.resume().headers['set-cookie']);
  const [, _xsrf = ''] = /_xsrf=([^;]*)/.exec(cookie) ?? [];
  const body = new URLSearchParams({ _xsrf, username, password: 'any' });
  const response = await fetch(url, {
    method: 'POST',
    headers: { ...BROWSER, cookie },
    body,
    redirect: 'manual',
  });
  if (response.status !== 302) throw new Error(`${username} could not log in: ${response.status}`);
  return cookiesOf(response.headers.getSetCookie());
}

/** Logs a user in, and resolves to a function that gives their servers by name. */
export async function newUser(user: string) {
  // A hub that has just started may not have its route yet.
  const cookie = await eventually(() => logIn(user), PATIENCE);
  const escaped = encodeURIComponent(user);

  return (name = '') => {
    const path = `/hub/api/users/${escaped}/${name ? `servers/${name}` : 'server'}`;
    const model = async () => {
      const { servers } = JSON.parse(await call('GET', `/hub/api/users/${escaped}`)) as {
        servers: Record<string, { ready: boolean; url: string } | undefined>;
      };
      return servers[name];
    };
    const contents = async (file = '') => `${(await model())?.url}api/contents/${file}`;
    const spawn = (options: object) => call('POST', path, options);

    /** Starts the server, and resolves to the last message of its progress bar. */
    async function attempt(options: object) {
      await spawn(options);
      const events = (await call('GET', `${path}/progress`)).match(/(?<=^data: ).*/gm) ?? [];
      return JSON.parse(events.at(-1) ?? '{}') as { ready?: boolean; message: string };
    }

    return {
      spawn,
      isReady: async () => (await model())?.ready === true,
      async start(profile?: string) {
        const { ready, message } = await attempt({ profile });
        if (!ready) throw new Error(message);
      },
      /** Resolves to the progress bar's last message, and to the page that the user's browser then loads. */
      async refusal(profile?: string, options = {}) {
        const { message } = await attempt({ profile, ...options });
        const page = await fetch(`${PROXY_URL}/hub/spawn-pending/${escaped}${name && `/${name}`}`, {
          headers: { cookie },
        });
        return { message, page: await page.text() };
      },
      async stop() {
        await call('DELETE', path);
        await eventually(async () => (await model()) === undefined, PATIENCE);
      },
      write: async (file: string) =>
        call('PUT', await contents(file), { type: 'file', format: 'text', content: '' }),
      async files() {
        const { content } = JSON.parse(await call('GET', await contents())) as {
          content: { name: string }[];
        };
        return content.map((file) => file.name);
      },
    };
  };
}
