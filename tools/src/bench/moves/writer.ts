import { DEFAULT_COPY_IMAGE } from '@stowage/claims';
import { Deployment, Pod, type Api } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { mkdtemp, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PATIENCE } from '../stage.ts';
import { FILES_PER_FOLDER, LARGE_BYTES, PAGE_BYTES, type Volume } from './volumes.ts';

export const ON_NODE = { 'kubernetes.io/hostname': 'node-a' };
export const WRITER_LABELS = { app: 'writer' };

/** Twenty times a second it writes a page of a small file and of one of two large ones, and notes the time. */
const programFor = ({ smallFiles, largeFiles }: Volume): string => `
const fs = require('node:fs');
const { randomBytes, randomInt } = require('node:crypto');
function write(path, page) {
  const file = fs.openSync(path, 'r+');
  fs.writeSync(file, randomBytes(${PAGE_BYTES}), 0, ${PAGE_BYTES}, page * ${PAGE_BYTES});
  fs.closeSync(file);
}
process.on('SIGTERM', () => process.exit());
setInterval(() => {
  const i = randomInt(${smallFiles});
  write('/data/small/' + Math.floor(i / ${FILES_PER_FOLDER}) + '/' + i, 0);
  if (${largeFiles}) write('/data/large/' + randomInt(2), randomInt(${LARGE_BYTES / PAGE_BYTES}));
  fs.appendFileSync('/times/log', Date.now() + ' ' + process.env.HOSTNAME + '\\n');
}, 50);`;

export interface Write {
  at: number;
  pod: string;
}

/** A Deployment that writes to a claim, and tells when it did. */
export class Writer {
  readonly #api: Api;
  readonly #namespace: string;
  readonly #volume: Volume;
  readonly #times: string;

  private constructor(api: Api, namespace: string, volume: Volume, times: string) {
    this.#api = api;
    this.#namespace = namespace;
    this.#volume = volume;
    this.#times = times;
  }

  static async in(api: Api, namespace: string, volume: Volume): Promise<Writer> {
    return new Writer(api, namespace, volume, await mkdtemp(join(tmpdir(), 'times-')));
  }

  /** Does not wait for a pod. */
  async scale(replicas: number, claimName: string): Promise<void> {
    const metadata = { labels: WRITER_LABELS };
    const container = {
      name: 'writer',
      image: DEFAULT_COPY_IMAGE,
      command: ['node', '-e', programFor(this.#volume)],
      volumeMounts: ['data', 'times'].map((name) => ({ name, mountPath: `/${name}` })),
    };
    const volumes = [
      { name: 'data', persistentVolumeClaim: { claimName } },
      { name: 'times', hostPath: { path: this.#times } },
    ];
    await this.#api.apply(Deployment, {
      metadata: { namespace: this.#namespace, name: 'writer' },
      spec: {
        replicas,
        selector: { matchLabels: WRITER_LABELS },
        template: { metadata, spec: { nodeSelector: ON_NODE, containers: [container], volumes } },
      },
    });
  }

  /** Scales to zero, and waits until the pod is gone. */
  async stop(claimName: string): Promise<void> {
    await this.scale(0, claimName);
    await eventually(async () => (await this.pods()).length === 0, PATIENCE);
  }

  pods(): Promise<Pod[]> {
    return this.#api.list(Pod, { namespace: this.#namespace, labels: { matchLabels: WRITER_LABELS } });
  }

  async writes(): Promise<Write[]> {
    const log = await readFile(join(this.#times, 'log'), 'utf8');
    return [...log.matchAll(/^(\d+) (.*)\n/gm)].map(([, at, pod = '']) => ({ at: Number(at), pod }));
  }

  /** Waits for the first write of a pod that had made none by that time. */
  firstWriteAfter(time: number): Promise<Write> {
    return eventually(async () => {
      const writes = await this.writes();
      const known = new Set(writes.filter(({ at }) => at <= time).map(({ pod }) => pod));
      const first = writes.find(({ pod }) => !known.has(pod));
      if (!first) throw new Error('No new pod has written');
      return first;
    }, PATIENCE);
  }

  /** The longest time without a write, between two times. */
  async longestGap(from: number, to: number): Promise<{ began: number; seconds: number }> {
    const times = (await this.writes()).map(({ at }) => at).filter((at) => at > from && at <= to);
    const gaps = times.map((at, i) => {
      const began = times[i - 1] ?? from;
      return { began, seconds: (at - began) / 1000 };
    });
    return gaps.reduce((longest, gap) => (gap.seconds > longest.seconds ? gap : longest));
  }
}
