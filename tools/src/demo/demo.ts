import { messageOf, printable } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { BUSYBOX, type Tool } from '../cluster/real-cluster.ts';
import { ROOT, type ControllerName } from '../workspace.ts';

const MAX_WAIT_MS = 90_000;

export interface Setting {
  kubectl: Tool;
  /** A kubelet runs pods. */
  hasNode: boolean;
  print: (line: string) => void;
}

/** What a controller's demo works with. It sees the cluster only through kubectl, as a user would. */
export class Demo {
  readonly hasNode: boolean;
  readonly #setting: Setting;
  readonly #examples: string;
  #pods = 0;

  constructor(program: ControllerName | 'kubectl-stowage', setting: Setting) {
    this.hasNode = setting.hasNode;
    this.#setting = setting;
    this.#examples = `packages/${program}/examples`;
  }

  say(text: string): void {
    this.#setting.print(`    ${printable(text)}`);
  }

  /** Resolves to a function that applies it again, silently. */
  async apply(example: string): Promise<() => Promise<unknown>> {
    const send = (): Promise<unknown> =>
      this.#setting.kubectl('apply', '-f', `${ROOT}${this.#examples}/${example}`);
    this.#setting.print(`  $ kubectl apply -f ${this.#examples}/${example}`);
    await send();
    return send;
  }

  /** Shows a kubectl command, whose arguments hold no spaces, and its output. */
  async kubectl(command: string): Promise<void> {
    this.#setting.print(`  $ kubectl ${command}`);
    for (const line of (await this.#setting.kubectl(...command.split(' '))).trimEnd().split('\n'))
      this.say(line);
  }

  /** Waits until a JSONPath of an object gives what is wanted, by default anything at all, and resolves to that. */
  async read(
    object: string,
    path: string,
    wanted: string | RegExp = /./,
    untilThen?: () => Promise<unknown>,
  ): Promise<string> {
    const look = async (): Promise<string> => {
      const found = await this.#setting.kubectl('get', ...object.split(' '), `--output=jsonpath=${path}`);
      if (typeof wanted === 'string' ? found === wanted : wanted.test(found)) return found;
      await untilThen?.();
      throw new Error(`it is "${found}"`);
    };
    return eventually(look, { withinMs: MAX_WAIT_MS }).catch((cause: unknown) => {
      throw new Error(`${path} of ${object} should be ${String(wanted)}, but ${messageOf(cause)}`, { cause });
    });
  }

  /** Runs a script in a real pod that has the claim at /data, and resolves to its output. */
  async inPod(namespace: string, claimName: string, script: string): Promise<string> {
    const { kubectl } = this.#setting;
    const name = `visitor-${++this.#pods}`;
    const spec = {
      containers: [
        {
          name,
          image: BUSYBOX,
          command: ['sh', '-ec', script],
          volumeMounts: [{ name: 'data', mountPath: '/data' }],
        },
      ],
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
    };
    await this.read(`-n ${namespace} serviceaccount/default`, '{.metadata.name}');
    await kubectl(
      'run',
      '-n',
      namespace,
      name,
      `--image=${BUSYBOX}`,
      '--restart=Never',
      `--overrides=${JSON.stringify({ spec })}`,
    );
    const phase = await this.read(`-n ${namespace} pod/${name}`, '{.status.phase}', /Succeeded|Failed/);
    const output = (await kubectl('logs', '-n', namespace, name)).trim();
    await kubectl('delete', '-n', namespace, 'pod', name);
    if (phase === 'Failed') throw new Error(`A pod failed at "${script}": ${output}`);
    return output;
  }

  /** Fails the demo unless what was read back agrees with it. */
  confirm(holds: boolean, text: string): void {
    if (!holds) throw new Error(`This is not so: ${text}`);
    this.say(text);
  }
}
