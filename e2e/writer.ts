import { expect } from '@jest/globals';
import { Deployment } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { randomUUID } from 'node:crypto';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { api, cluster, kubectl } from './support.ts';
import { PATIENCE, workloadsIn } from './workloads.ts';

// /witness is a folder on the node, which no move touches. A line goes there once the volume has it.
const WRITE = String.raw`
trap 'stopping=1' TERM
if [ ! -e /witness/sum ]; then head -c 12000000 /dev/urandom >/data/blob; md5sum /data/blob >/witness/sum; fi
until [ "$stopping" ] && [ ! -e /witness/linger ]; do
  line="$HOSTNAME $((n += 1))"
  echo "$line" >>/data/ledger
  echo "$line" >>/witness/ledger
  sleep 0.1
done`;
const COMPARE = String.raw`
md5sum -c /witness/sum
cp /witness/ledger /tmp.ledger
head -n "$(wc -l </tmp.ledger)" /data/ledger | cmp - /tmp.ledger && echo 'ledger: OK'`;

/** A workload that has 12 MB on its volume `data`, and appends to a file there all the time. */
export function writerIn(namespace: string, more = {}) {
  const labels = { app: 'writer' };
  const witness = { path: `${cluster.kubeconfig}.witness-${randomUUID()}`, type: 'DirectoryOrCreate' };
  const volumeMounts = ['data', 'witness'].map((name) => ({ name, mountPath: `/${name}` }));
  const spec = (...volumes: object[]) => ({
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: {
        containers: [{ name: 'writer', image: BUSYBOX, command: ['sh', '-ec', WRITE], volumeMounts }],
        volumes: [{ name: 'witness', hostPath: witness }, ...(volumes as never[])],
        terminationGracePeriodSeconds: 180,
        ...more,
      },
    },
  });
  const pod = () => workloadsIn(namespace).readyPod(labels);
  const sh = async (script: string) =>
    (await kubectl('exec', '-n', namespace, (await pod()).metadata.name, '--', 'sh', '-ec', script)).trim();
  const writes = () => eventually(() => sh('tail -n 1 /witness/ledger | grep "^$HOSTNAME "'), PATIENCE);

  return {
    spec,
    pod,
    sh,
    writes,

    /** As a Deployment, on the claim `data`. */
    async deploy() {
      await api.create(Deployment, {
        metadata: { namespace, name: 'writer' },
        spec: spec({ name: 'data', persistentVolumeClaim: { claimName: 'data' } }),
      });
      await writes();
    },

    /** Keeps its pod writing after it is told to stop, until the function that this resolves to is called. */
    async linger() {
      const { name } = (await pod()).metadata;
      await sh('touch /witness/linger');
      // In the background, or the pod's end could cut the command short.
      return () =>
        kubectl(
          'exec',
          '-n',
          namespace,
          name,
          '--',
          'sh',
          '-c',
          '(sleep 0.2; rm /witness/linger) >/dev/null 2>&1 &',
        );
    },

    /** It writes now, and its volume has all that it and its earlier pods ever wrote. */
    async expectWhole() {
      await writes();
      expect(await sh(COMPARE)).toBe('/data/blob: OK\nledger: OK');
    },
  };
}
